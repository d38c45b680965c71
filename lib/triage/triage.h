/* The parts of a verdict, and what they share. */
#pragma once

#include "lib/api/handles.h"
#include "lib/process/signals.h"

enum { MAX_MESSAGE_SIZE = 4096 };

struct triage {
    struct inquest_process *process;
    struct snapshot *snapshot;
    struct arena *arena;
    struct inquest_verdict *verdict;

    /* The first fault, and the crashed thread's frames from the one that it struck. */
    struct inquest_signal signal;
    const struct inquest_frame *frames;
    size_t frame_count;
};

#define STACK_SMASH_SUMMARY \
    "A function found its stack canary overwritten, most likely by an overrun of a local array."

void triage_conclude(struct triage *triage, const char *cause, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* The index of the first of the innermost `depth` frames with a function whose name holds one of
 * the words, inlined or not; -1 if there is none. A word that starts with "=" must be the whole
 * name. The list ends with NULL. */
int frames_find(struct inquest_process *process, const struct inquest_frame *frames, size_t count,
                size_t depth, const char *const *words);
#define TRIAGE_FIND(triage, depth, ...)                                            \
    frames_find((triage)->process, (triage)->frames, (triage)->frame_count, depth, \
                (const char *const[]){__VA_ARGS__, NULL})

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
/* The address of the text in the window, the highest if it is there twice; or 0. */
uint64_t triage_find_text(const struct triage *triage, struct stack_window window,
                          const char *text);

/* Moves `signal` and `frames` back past any handlers, to the first fault. */
void find_first_fault(struct triage *triage);

/* Each concludes, and returns true, if it recognises the crash. */
typedef bool triage_rule(struct triage *triage);
triage_rule explain_sanitizer, explain_libc_message, explain_rust_panic, explain_exception,
    explain_by_function, explain_memory_fault;

void find_deadlock(struct triage *triage);
