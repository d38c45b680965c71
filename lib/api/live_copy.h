/* Takes what the analysis needs from a process of inquest_open_stopped(), so that it can run on
 * before the analysis has begun. This is for our own commands, and is not in the public header. */
#pragma once

#include "lib/input/memory_copy.h"
#include "lib/inquest.h"
#include "notes/layout.h"

struct live_copy {
    struct inquest_process *process;
    struct memory_copy *memory;
    uint64_t written_size; /* what a whole copy would take */
};

/* Opens the mapped files, and finds what there is to copy. `tid` is a stopped thread. If the
 * process `is_ending`, programs that could then be overwritten are copied too. */
bool live_copy_start(struct live_copy *copy, struct inquest_process *process, pid_t tid,
                     bool is_ending);

/* From now on, the pages that are read of the live process are added to `log`. */
void live_copy_log_reads(struct live_copy *copy, struct page_log *log);

/* Copies the pages in `log`, which may be NULL, and about `budget` bytes of the rest, the likeliest
 * to be needed first. The process may then run on. */
void live_copy_take(struct live_copy *copy, const struct page_log *log, uint64_t budget);

/* After the process has been let go, and before the analysis. */
void live_copy_finish(struct live_copy *copy);

/* A thread's general registers, as NT_PRSTATUS has them, and the top of its stack. */
struct thread_sample {
    uint64_t general[GENERAL_REGISTERS_MAX_SIZE / 8];
    uint64_t sp;
    size_t stack_size;
    uint8_t stack[16 << 10];
};

/* For a process that has been copied: walks the stack as it was when the sample was taken. Returns
 * how many frames there were, innermost first; 0 if there was no room for all. */
size_t live_copy_unwind_sample(struct inquest_process *process, const struct thread_sample *sample,
                               struct inquest_frame *frames, size_t room);
