#include "lib/process/signals.h"

#include "lib/base/array.h"

static const char *const names[] = {
    NULL,        "SIGHUP",  "SIGINT",    "SIGQUIT", "SIGILL",   "SIGTRAP", "SIGABRT", "SIGBUS",
    "SIGFPE",    "SIGKILL", "SIGUSR1",   "SIGSEGV", "SIGUSR2",  "SIGPIPE", "SIGALRM", "SIGTERM",
    "SIGSTKFLT", "SIGCHLD", "SIGCONT",   "SIGSTOP", "SIGTSTP",  "SIGTTIN", "SIGTTOU", "SIGURG",
    "SIGXCPU",   "SIGXFSZ", "SIGVTALRM", "SIGPROF", "SIGWINCH", "SIGIO",   "SIGPWR",  "SIGSYS",
};

/* From 0 downward. */
static const char *const sent_codes[] = {"SI_USER",    "SI_QUEUE", "SI_TIMER", "SI_MESGQ",
                                         "SI_ASYNCIO", "SI_SIGIO", "SI_TKILL"};

/* From 1 upward. */
static const struct fault_codes {
    int signal;
    const char *names[15];
} fault_codes[] = {
    {LINUX_SIGILL,
     {"ILL_ILLOPC", "ILL_ILLOPN", "ILL_ILLADR", "ILL_ILLTRP", "ILL_PRVOPC", "ILL_PRVREG",
      "ILL_COPROC", "ILL_BADSTK", "ILL_BADIADDR"}},
    {LINUX_SIGTRAP,
     {"TRAP_BRKPT", "TRAP_TRACE", "TRAP_BRANCH", "TRAP_HWBKPT", "TRAP_UNK", "TRAP_PERF"}},
    {LINUX_SIGBUS, {"BUS_ADRALN", "BUS_ADRERR", "BUS_OBJERR", "BUS_MCEERR_AR", "BUS_MCEERR_AO"}},
    {LINUX_SIGFPE,
     {"FPE_INTDIV", "FPE_INTOVF", "FPE_FLTDIV", "FPE_FLTOVF", "FPE_FLTUND", "FPE_FLTRES",
      "FPE_FLTINV", "FPE_FLTSUB", [13] = "FPE_FLTUNK", "FPE_CONDTRAP"}},
    {LINUX_SIGSEGV,
     {"SEGV_MAPERR", "SEGV_ACCERR", "SEGV_BNDERR", "SEGV_PKUERR", "SEGV_ACCADI", "SEGV_ADIDERR",
      "SEGV_ADIPERR", "SEGV_MTEAERR", "SEGV_MTESERR", "SEGV_CPERR"}},
    {LINUX_SIGSYS, {"SYS_SECCOMP", "SYS_USER_DISPATCH"}},
};

/* The kernel gives 0 for a tag fault that it noticed late, and on x86 for a shadow stack's. */
static bool lacks_address(const struct signal_note *details)
{
    return details->number == LINUX_SIGSEGV && !details->address &&
           (details->code == LINUX_SEGV_MTEAERR || details->code == LINUX_SEGV_CPERR);
}

struct inquest_signal signal_describe(int number, const struct signal_note *details)
{
    struct inquest_signal signal = {.number = number,
                                    .name = (size_t)number < LENGTH(names) ? names[number] : NULL};
    int code = details->code;

    if (!number || details->number != number || code == SOME_SIGNAL)
        return signal;
    if (code <= 0) {
        signal.code_name = code > -(int)LENGTH(sent_codes) ? sent_codes[-code] : NULL;
        signal.has_sender =
            code == LINUX_SI_USER || code == LINUX_SI_QUEUE || code == LINUX_SI_TKILL;
        signal.sender_pid = signal.has_sender ? details->sender_pid : 0;
        signal.sender_uid = signal.has_sender ? details->sender_uid : 0;
    } else if (code == LINUX_SI_KERNEL) {
        /* A general protection fault, say. The address field is 0, and is no address. */
        signal.code_name = "SI_KERNEL";
    }
    for (const struct fault_codes *codes = fault_codes; codes < fault_codes + LENGTH(fault_codes);
         codes++)
        if (codes->signal == number && code > 0 && code != LINUX_SI_KERNEL) {
            signal.code_name = code <= (int)LENGTH(codes->names) ? codes->names[code - 1] : NULL;
            signal.has_address = !lacks_address(details);
            signal.address = details->address;
        }
    return signal;
}

bool signal_may_be_fetch_fault(const struct inquest_signal *signal, uint64_t pc)
{
    /* s390x gives only the page, and the top bits of a wild pc may have been cleared. */
    const uint32_t page_bits = 0xfffff000;

    return !signal->has_address || !((signal->address ^ pc) & page_bits);
}
