/* A snapshot of a process that is still there. It goes through the same notes as a core does. */
#pragma once

#include "lib/process/snapshot.h"

struct stopped_process {
    pid_t pid;
    const pid_t *threads; /* each stopped under ptrace by this thread */
    size_t thread_count;
    bool signal_pending; /* on the first */
    bool all_registers;
    bool is_running; /* none of the threads is stopped after all, so they give no registers */
};

bool snapshot_read_live(struct snapshot *snapshot, const struct stopped_process *process,
                        struct inquest_error *error);

/* From the header of the program that it runs. NULL, with the error set, if that is unsupported. */
const struct arch *live_arch(pid_t pid, struct elf_header *header, struct inquest_error *error);
