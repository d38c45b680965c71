/* Linux's signal numbers and codes. They are the same on all supported architectures, but not on
 * every host. */
#pragma once

enum linux_signal {
    LINUX_SIGQUIT = 3,
    LINUX_SIGILL,
    LINUX_SIGTRAP,
    LINUX_SIGABRT,
    LINUX_SIGBUS,
    LINUX_SIGFPE,
    LINUX_SIGSEGV = 11,
    LINUX_SIGSTOP = 19,
    LINUX_SIGURG = 23,
    LINUX_SIGXCPU,
    LINUX_SIGXFSZ,
    LINUX_SIGPROF = 27,
    LINUX_SIGSYS = 31,
};

enum { LINUX_SI_TKILL = -6, LINUX_SI_QUEUE = -1, LINUX_SI_USER = 0, LINUX_SI_KERNEL = 0x80 };
enum { LINUX_SEGV_MTEAERR = 8, LINUX_SEGV_CPERR = 10 };

/* Our own codes: for a fault whose address is known but not its kind, and for one of which only the
 * signal is. */
enum { SOME_FAULT = 0x7f, SOME_SIGNAL = 0x7e };
