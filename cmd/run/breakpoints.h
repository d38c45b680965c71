/* Breakpoints at a process's code sites. They are written into its memory, so its threads share
 * them, its children inherit them, execve clears them, and they cost nothing until one is hit.
 * Those in debug registers would make each switch of threads far dearer in a virtual machine. */
#pragma once

#include "cmd/run/code_sites.h"

#include <sys/types.h>

enum { ALL_SITES = SITES_OF_SANITIZER | SITE_PTRACE | SITE_LOADER };

struct breakpoint_sites {
    unsigned kinds;     /* that have breakpoints */
    bool has_libc;      /* loaded by now */
    bool lacks_any;     /* a sanitizer is loaded whose printing has no breakpoint */
    bool has_sanitizer; /* loaded by now */
};

/* `tid` is any thread of the process. Setting one twice does no harm. */
struct breakpoint_sites breakpoints_set(pid_t tid, unsigned kinds);
/* Returns the kinds that there were. */
unsigned breakpoints_remove(pid_t tid, unsigned kinds);
unsigned breakpoints_present(pid_t tid);

/* For a thread that is stopped for a SIGTRAP: if a breakpoint raised that, moves the thread past
 * the breakpoint and returns its kind. Otherwise 0. */
enum site_kind breakpoint_pass(pid_t tid);

/* For a stopped thread that is about to be detached, since the signal of a hit would kill it. */
void breakpoint_discard_hit(pid_t tid);
