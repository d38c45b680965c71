/* Crashes that leave no message behind, but are known by the function that ended the process. */
#include "lib/triage/known_frames.h"

bool explain_by_function(struct triage *triage)
{
    enum { NEAR = 8 };
    static const struct {
        enum library library;
        const char *names[3];
        const char *cause, *summary;
    } functions[] = {
        {LIBRARY_C,
         {"__stack_chk_fail", "__stack_chk_fail_local"},
         "stack-smash",
         STACK_SMASH_SUMMARY},
        {LIBRARY_CXX,
         {"__cxa_pure_virtual"},
         "pure-virtual-call",
         "It called a pure virtual function, on an object that was half built or half destroyed."},
    };

    /* musl ends a process by a trap, which is reported with no address. */
    if (triage->signal.has_address && triage->signal.number != LINUX_SIGILL &&
        triage->signal.number != LINUX_SIGTRAP)
        return false;
    for (size_t i = 0; i < LENGTH(functions); i++)
        if (frames_find_known(triage, triage->crashed, triage->frames, NEAR, functions[i].library,
                              functions[i].names) >= 0)
            return triage_conclude(triage, functions[i].cause, "%s", functions[i].summary);
    return false;
}
