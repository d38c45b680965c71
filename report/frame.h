/* A report's frame. Its stored form is JSON, whose keys only frame.c and the allowlist in
 * shareable.c know. A new field needs a member here, a row in each of those, and the schema. */
#pragma once

#include "lib/inquest.h"
#include "report/json_value.h"

/* How a frame was found: the library's ways, and three that only a report has. */
enum frame_trust {
    TRUST_UNKNOWN, /* not stated, or a way that a later release added */
    TRUST_CONTEXT,
    TRUST_CFI,
    TRUST_EXIDX,
    TRUST_SIGNAL_FRAME,
    TRUST_LINK_REGISTER,
    TRUST_CODE_ANALYSIS,
    TRUST_FRAME_POINTER,
    TRUST_SCAN,
    TRUST_JOURNAL,
    TRUST_SANITIZER,
};

/* docs/report.schema.json describes the fields. What is unknown is zero. Pointers are borrowed. */
struct frame {
    struct optional_address pc, offset, jump;
    const char *module, *function, *file, *runtime;
    json_object *same_code_as, *variables;
    int64_t line;
    int64_t folded, cycle; /* with `folded`, this only stands for the frames that are left out */
    enum frame_trust trust;
    bool inlined, tail_call, signal_trampoline, planted, not_code, after_guess;
    bool dying, skipped, internal, inferred, order_inferred;

    /* The rest says where the frame was read from, and is not stored. */
    bool exists;      /* false past the end of a thread */
    bool is_new_call; /* an inlined call found later: `stored` is the frame that holds it */
    size_t index;
    json_object *stored;
};

struct frame frame_read(json_object *stored);
/* A new object, which keeps the members of `stored` that this release does not know. */
json_object *frame_write(const struct frame *frame);

/* Returns the frame's new `same_code_as`, for the caller to release. */
json_object *frame_set_names(struct frame *frame, const struct inquest_location *location,
                             const char *const *same_code_as);
/* Makes a copy of a machine frame into a tail call that it led to. */
void frame_set_tail_call(struct frame *frame, const char *module, uint64_t jump);
enum frame_trust frame_trust_of(enum inquest_trust trust);

/* Found by scanning the stack, or beyond a frame that was. */
bool frame_is_guess(const struct frame *frame);
/* Not an inlined call, a tail call or a managed runtime's frame, which another frame holds. */
bool frame_is_machine(const struct frame *frame);
bool frame_is_in_code(const struct frame *frame);
bool frame_has_return_address(const struct frame *frame);
/* The offset to show: that of the pc or, for a tail call, of its jump. */
struct optional_address frame_code_offset(const struct frame *frame);
/* Modules are told apart by their start: part of a file can be mapped a second time. */
struct optional_address frame_module_start(const struct frame *frame);
/* Its entry in the report's `modules`, or NULL. */
json_object *frame_module(const struct frame *frame, json_object *report);
/* The path is NULL if the module is. */
struct inquest_place frame_place(const struct frame *frame, json_object *module);

size_t thread_frame_count(json_object *thread);
struct frame thread_frame(json_object *thread, size_t index);
/* Keeps a frame out of the signature. */
void thread_skip_frame(json_object *thread, size_t index);
bool thread_has_variables(json_object *thread);
/* Threads with equal frames have equal hashes. */
unsigned long thread_hash_frames(json_object *thread);

/* Innermost first. NOLINTBEGIN(bugprone-macro-parentheses): `name` is being declared */
#define FOR_EACH_FRAME(name, thread)                               \
    for (struct frame name = thread_frame(thread, 0); name.exists; \
         name = thread_frame(thread, name.index + 1))
/* NOLINTEND(bugprone-macro-parentheses) */
