/* What the pc tables and the function's name say of one address in Go code. */
#pragma once

#include "lib/runtimes/go/go.h"

/* The part that a function plays in unwinding. All but the first two are the runtime's. */
enum role {
    NOT_GO,
    ORDINARY,
    INJECTED,      /* a signal handler makes the interrupted code seem to have called it */
    PLANTED,       /* the runtime makes it seem to be the caller */
    CALLED_FROM_C, /* or by the kernel, for a signal */
    RUNS_ON_SYSTEM_STACK,
    GROWS_STACK,
    CALLS_C,
    CALLS_BACK,
    LEAVES_GOROUTINE, /* for good: the thread goes on to look for another */
};

struct go_site {
    enum role role;
    uint64_t frame_size;
    bool is_entry, is_outermost, writes_sp;
};

/* The largest frame of a function that switches stacks. */
enum { SWITCH_SIZE = 256 };

struct go_site go_site_at(struct go *go, uint64_t address);
struct go_site go_site_of(struct go *go, const struct frame *frame);
