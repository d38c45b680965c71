/* The parts of a verdict, and what they share. */
#pragma once

#include "lib/base/known_code.h"
#include "lib/frames/model.h"
#include "lib/process/signals.h"

enum { MAX_MESSAGE_SIZE = 4096 };

struct triage {
    struct frame_model *model;
    struct unwinder *unwinder;
    struct module_map *modules;
    const struct inquest_info *info;
    struct snapshot *snapshot;
    struct arena *arena;
    uint64_t word_size;
    struct inquest_verdict *verdict;

    /* The first fault, its thread (whose index is the verdict's `thread`), and that thread's
     * machine frames from the one that it struck. */
    const struct thread_frames *crashed;
    struct inquest_signal signal;
    const struct inquest_frame *frames;
    size_t frame_count;
};

#define STACK_SMASH_SUMMARY \
    "A function found its stack canary overwritten, most likely by an overrun of a local array."

/* Sets the cause and the summary. Returns true, for a rule to return. */
bool triage_conclude(struct triage *triage, const char *cause, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Is the first fault's code this one, such as "SEGV_MAPERR"? */
bool triage_code_is(const struct triage *triage, const char *name);

/* The function that one of `frames` belongs to, rather than a call inlined into it. Each is NULL
 * past the last frame, and the name also if it is unknown. */
const struct inquest_named_frame *triage_named_frame(const struct triage *triage, size_t index);
const char *triage_function(const struct triage *triage, size_t index);

/* The index in `frames` of a named frame's machine frame. */
static inline size_t frame_index(const struct triage *triage,
                                 const struct inquest_named_frame *frame)
{
    return (size_t)(frame->machine - triage->frames);
}

/* Could the first fault be a call of abort(), or a deliberate trap? */
static inline bool triage_is_abort_or_trap(const struct triage *triage)
{
    return IS_AMONG((unsigned)triage->signal.number, LINUX_SIGABRT, LINUX_SIGILL, LINUX_SIGTRAP);
}

/* These return 0 or NULL for what cannot be read. */
uint64_t triage_number(const struct triage *triage, uint64_t address, size_t size);
uint64_t triage_word(const struct triage *triage, uint64_t address);
/* Text, up to a NUL or `limit` bytes, without the white space at its end. NULL if it is no text. */
char *triage_text(const struct triage *triage, uint64_t address, size_t limit);
bool triage_is_writable(const struct triage *triage, uint64_t address);

/* The stack around the innermost frames: theirs, and below them what their callees left behind. */
struct stack_window {
    uint64_t start, end;
};
struct stack_window triage_window(const struct triage *triage, size_t depth);

/* Is the stack pointer at, or past, the end of its stack? */
bool triage_stack_is_used_up(const struct triage *triage, uint64_t sp);

/* Each concludes, and returns true, if it recognises the crash. */
typedef bool triage_rule(struct triage *triage);
triage_rule explain_undefined_behavior, explain_sanitizer, explain_failed_check,
    explain_libc_message, explain_rust_panic, explain_exception, explain_library_ending,
    explain_by_function, explain_memory_fault;

/* For a crash that only its signal explains, once its dying frames are marked: adds what the
 * program told its own fatal(), and concludes anew if that was a failed check. */
void add_own_last_words(struct triage *triage);

/* A sentence on where glibc's main heap is damaged; NULL if no damage is found. */
const char *describe_heap_damage(const struct triage *triage);

/* For a memory fault: if it struck inside an allocator, adds to the summary what that suggests. */
void add_allocator_hint(struct triage *triage);

void find_deadlock(struct triage *triage);
