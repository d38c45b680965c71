/* What the parts of the Node.js reader share. Only 64-bit builds without compressed pointers are
 * read, which is how Node.js is built for Linux. */
#pragma once

#include "lib/runtimes/node/layout.h"
#include "lib/runtimes/runtimes.h"

enum { V8_WORD = 8, V8_ARRAY_HEADER = 16 };

/* The kinds of heap object that are told apart. Their numbers depend on how V8 was configured. */
enum v8_type {
    V8_BYTECODE,
    V8_CODE,
    V8_ERROR,
    V8_INSTRUCTIONS,
    V8_MESSAGE,
    V8_SCOPE_INFO,
    V8_SCRIPT,
    V8_SHARED_INFO, /* what all closures of one function have in common */
    V8_TYPE_COUNT,
};

struct v8 {
    struct runtime runtime;
    struct module *module;          /* that V8 is in: node itself, or libnode.so */
    const struct v8_layout *layout; /* NULL if this version or architecture is not read */
    uint16_t types[V8_TYPE_COUNT];
    uint64_t bytes_left;         /* for all bulk reads and searches, so that they end */
    struct table frames;         /* struct v8_frame, by pc and stack pointer */
    struct table code;           /* struct v8_code, by pc */
    struct table names, scripts; /* by the addresses of shared infos and of scripts */
};

/* node.c */

bool node_is_file_name(const char *name);

/* objects.c. An object is given by its tagged pointer, and what cannot be read is 0. */

static inline bool v8_is_object(uint64_t value)
{
    return value % V8_WORD == 1;
}

static inline bool v8_is_integer(uint64_t value)
{
    return !(uint32_t)value;
}

static inline int32_t v8_integer(uint64_t value)
{
    return (int32_t)(value >> 32);
}

uint64_t v8_field(const struct v8 *v8, uint64_t object, uint64_t offset);
uint64_t v8_small_field(const struct v8 *v8, uint64_t object, uint64_t offset, size_t size);
/* V8's own number for the type; -1 if the value is no object. */
int v8_type_of(const struct v8 *v8, uint64_t value);
bool v8_is(const struct v8 *v8, uint64_t value, enum v8_type type);
uint64_t v8_element(const struct v8 *v8, uint64_t array, uint64_t index);
/* Takes from `bytes_left`. False once that has run out. */
bool v8_spend(struct v8 *v8, uint64_t size);
/* The contents of a byte array, or with another `header` of a bytecode array. They are in `*copy`,
 * which the caller frees. */
struct bytes v8_read_array(struct v8 *v8, uint64_t array, uint64_t header, void **copy);
/* An object's own data property. */
uint64_t v8_property(struct v8 *v8, uint64_t object, const char *name);
/* `index` counts the properties within the object, and then those in its separate array. */
uint64_t v8_property_at(const struct v8 *v8, uint64_t object, uint64_t index);

/* strings.c */

bool v8_is_string(const struct v8 *v8, uint64_t value);
uint32_t v8_string_length(const struct v8 *v8, uint64_t string);
/* Gives UTF-16 in the host's byte order. False unless all `count` could be read. */
bool v8_read_units(struct v8 *v8, uint64_t string, uint32_t start, uint32_t count, uint16_t *units);
/* As UTF-8, cut short if it is long. NULL for an empty string, and for anything else. */
char *v8_text(struct v8 *v8, uint64_t string);

/* functions.c */

enum { V8_NO_POSITION = -1 };

/* The shared info of a closure; 0 for anything else. */
uint64_t v8_shared_info(const struct v8 *v8, uint64_t closure);
/* 0 for a function that is built into V8. */
uint64_t v8_script(const struct v8 *v8, uint64_t shared);
/* NULL if it cannot be read. */
const char *v8_function_name(struct v8 *v8, uint64_t shared);
/* `position` counts characters of the function's script, or is V8_NO_POSITION. */
struct inquest_location v8_locate(struct v8 *v8, uint64_t shared, int32_t position);
/* Of the text of a line that v8_locate() gave, without its blanks. 0 if it is not known. */
uint32_t v8_line_hash(struct v8 *v8, const struct inquest_location *location);

/* code.c */

enum v8_tier { V8_NO_FUNCTION, V8_BASELINE, V8_MAGLEV, V8_TURBOFAN };

/* Machine code that V8 generated as the program ran. */
struct v8_code {
    enum v8_tier tier;
    uint64_t object, start;
    uint64_t data;   /* the bytecode of baseline code, or the deoptimisation data of optimised */
    uint64_t shared; /* of optimised code, if `data` gives it */
};

/* Never NULL. */
const struct v8_code *v8_code_at(struct v8 *v8, uint64_t pc);

struct v8_call {
    uint64_t returns_to; /* as it was: V8 redirects returns into code that it has discarded */
    int64_t state;       /* its entry in the deoptimisation data, or -1 */
};

/* The call in optimised code that returns to `pc`. */
struct v8_call v8_call_at(struct v8 *v8, const struct v8_code *code, uint64_t pc);
/* The shared info that is one of optimised code's literals, or 0. */
uint64_t v8_literal_function(const struct v8 *v8, const struct v8_code *code, uint64_t index);

/* translations.c */

enum { V8_MAX_INLINING_DEPTH = 128 };

struct v8_activation {
    uint64_t shared;
    int32_t position; /* or V8_NO_POSITION */
};

/* The functions that are under way at a call's `state`, outermost first. Returns how many there
 * are, or 0 if they cannot all be read. */
size_t v8_translate(struct v8 *v8, const struct v8_code *code, int64_t state,
                    struct v8_activation activations[V8_MAX_INLINING_DEPTH]);

/* positions.c */

/* A place in the source, in the function itself or in one of the calls inlined into it. */
struct v8_position {
    int32_t in_script; /* or V8_NO_POSITION */
    int32_t inlining;  /* negative in the function itself */
};

int32_t v8_bytecode_position(struct v8 *v8, uint64_t bytecode, int64_t offset);
/* `slot` is what an interpreted frame holds for its place in the bytecode. */
int32_t v8_interpreted_position(struct v8 *v8, uint64_t bytecode, uint64_t slot);
int32_t v8_baseline_position(struct v8 *v8, const struct v8_code *code, uint64_t address);
struct v8_position v8_optimised_position(struct v8 *v8, const struct v8_code *code,
                                         uint64_t address);
/* Gives the shared info of the inlined function that `position` is in, and moves `position` to its
 * call. 0 if that cannot be read. */
uint64_t v8_leave_inlined(const struct v8 *v8, const struct v8_code *code,
                          struct v8_position *position);

/* step.c */

/* Slots of a frame, below its frame pointer. */
enum v8_slot { V8_SLOT_CONTEXT = 1, V8_SLOT_CLOSURE, V8_SLOT_BYTECODE = 4, V8_SLOT_PLACE };

/* A machine frame in V8's generated or built-in code. */
struct v8_frame {
    uint64_t sp;
    uint64_t fp; /* 0 if the code has not built a frame */
};

enum inquest_step v8_step(struct runtime *runtime, const struct frame *frame, struct frame *caller);
/* NULL unless v8_step() found that frame's caller. */
const struct v8_frame *v8_stepped_frame(const struct v8 *v8, const struct inquest_frame *frame);
/* 0 if the frame does not reach that far. */
uint64_t v8_slot(const struct v8 *v8, const struct v8_frame *frame, enum v8_slot slot);
/* The shared info of the function whose frame it is; 0 if it is of no function. */
uint64_t v8_frame_function(const struct v8 *v8, const struct v8_frame *frame);
/* Is the frame one that this code builds? */
bool v8_frame_runs(const struct v8 *v8, const struct v8_frame *frame, const struct v8_code *code);

/* frames.c */

bool v8_name_frame(struct runtime *runtime, struct frame_model *model, unsigned thread,
                   size_t index, struct inquest_names *names);

/* error_origin.c */

/* The innermost place in the program's own scripts at which an Error was created. It has no file if
 * that is not known. */
struct inquest_location v8_error_origin(struct v8 *v8, uint64_t error);

/* exceptions.c */

bool v8_explain_uncaught(struct v8 *v8, struct triage *triage);

/* endings.c */

/* The functions by which Node.js ends a process are within this many frames of the innermost. */
enum { V8_ENDING_DEPTH = 8 };

/* The index of the innermost of those frames that is in V8's or Node's function `name`; or -1. */
int v8_find_function(const struct v8 *v8, const struct triage *triage, const char *name);
bool v8_explain(struct runtime *runtime, struct triage *triage);
