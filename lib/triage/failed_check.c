/* The failed checks of musl, libstdc++ and libc++. These print their message and keep no copy, so
 * it is put together again from the arguments of the call that reported the failure. */
#include "lib/triage/call_values.h"
#include "lib/triage/known_frames.h"

#include <fnmatch.h>
#include <inttypes.h>

enum { DEPTH = 8 };

static const struct reporter {
    enum library library;
    const char *names[3];
    uint8_t file, line, function, condition; /* which argument each is */
    /* Whether the condition can be relied on to tell bugs apart. A C++ library's checks are
     * inlined, and then share calls, so their conditions are known in some builds only. */
    bool has_detail;
} reporters[] = {
    {LIBRARY_C, {"__assert_fail"}, 1, 2, 3, 0, true},
    {LIBRARY_CXX, {"std::__glibcxx_assert_fail", "std::__replacement_assert"}, 0, 1, 2, 3},
};

static void describe_check(struct triage *triage, const struct reporter *reporter, size_t caller)
{
    const char *condition = triage_call_text(triage, caller, reporter->condition),
               *file = triage_call_text(triage, caller, reporter->file),
               *function = triage_call_text(triage, caller, reporter->function), *place = "";
    uint64_t line;

    if (!condition)
        return;
    if (file && triage_call_argument(triage, caller, reporter->line, &line))
        place = arena_format(triage->arena, "%s:%" PRIu32 ": ", file, (uint32_t)line) ?: "";
    triage->verdict->message = arena_format(triage->arena, "%s%s%sAssertion '%s' failed.", place,
                                            function ?: "", function ? ": " : "", condition);
    triage->verdict->detail = reporter->has_detail ? condition : NULL;
}

/* libc++ passes "%s" and the whole message. Before version 17 it passed a format with the file, the
 * line, the condition and an explanation. Its other reasons to abort are no failed checks. */
static const char *hardening_message(const struct triage *triage, size_t caller)
{
    const char *format = triage_call_text(triage, caller, 0) ?: "",
               *first = triage_call_text(triage, caller, 1);
    uint64_t line;

    if (first && strcmp(format, "%s") == 0)
        return fnmatch("*:[0-9]*: *ssertion * failed: *", first, 0) == 0 ? first : NULL;
    if (!first || strcmp(format, "%s:%d: assertion %s failed: %s") != 0 ||
        !triage_call_argument(triage, caller, 2, &line))
        return NULL;
    const char *condition = triage_call_text(triage, caller, 3),
               *explanation = triage_call_text(triage, caller, 4);
    return condition && explanation
               ? arena_format(triage->arena, "%s:%" PRIu32 ": assertion %s failed: %s", first,
                              (uint32_t)line, condition, explanation)
               : NULL;
}

bool explain_failed_check(struct triage *triage)
{
    if (triage->signal.number != LINUX_SIGABRT)
        return false;
    for (const struct reporter *reporter = reporters; reporter < reporters + LENGTH(reporters);
         reporter++) {
        int found = frames_find_known(triage, triage->crashed, triage->frames, DEPTH,
                                      reporter->library, reporter->names);
        if (found < 0)
            continue;
        /* Where it is inlined, no call passed it anything. */
        if (function_is_among(triage_function(triage, (size_t)found), reporter->names))
            describe_check(triage, reporter, (size_t)found + 1);
        return triage_conclude(triage, "assertion", "An assertion failed.");
    }
    int found = TRIAGE_FIND_FUNCTION(triage, DEPTH, LIBRARY_CXX, "std::*::__libcpp_verbose_abort");
    triage->verdict->message = found < 0 ? NULL : hardening_message(triage, (size_t)found + 1);
    return triage->verdict->message && triage_conclude(triage, "assertion", "An assertion failed.");
}
