/* The failed checks of musl, libstdc++ and libc++. These print their message and keep no copy, so
 * it is put together again from the arguments of the call that reported the failure. */
#include "lib/triage/calls/call_format.h"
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

static const char *argument_text(const struct call_arguments *arguments, unsigned number)
{
    uint64_t address;

    return call_argument(arguments, number, &address)
               ? triage_text(arguments->triage, address, MAX_MESSAGE_SIZE)
               : NULL;
}

static void describe_check(struct triage *triage, const struct reporter *reporter, size_t index)
{
    struct call_arguments arguments = call_arguments_read(triage, index);
    const char *condition = argument_text(&arguments, reporter->condition),
               *file = argument_text(&arguments, reporter->file),
               *function = argument_text(&arguments, reporter->function), *place = NULL;
    uint64_t line;

    if (!condition || arguments.is_clone)
        return;
    if (file && call_argument(&arguments, reporter->line, &line))
        place = arena_format(triage->arena, "%s:%" PRIu32, file, (uint32_t)line);
    triage->verdict->location = place;
    triage->verdict->message =
        arena_format(triage->arena, "%s%s%s%sAssertion '%s' failed.", place ?: "",
                     place ? ": " : "", function ?: "", function ? ": " : "", condition);
    triage->verdict->detail = reporter->has_detail ? condition : NULL;
}

/* libc++ aborts by this one function for any reason, such as a throw with exceptions disabled. */
static bool explain_verbose_abort(struct triage *triage)
{
    int found = TRIAGE_FIND_FUNCTION(triage, DEPTH, LIBRARY_CXX, "std::*::__libcpp_verbose_abort");
    bool has_gaps = false;

    if (found < 0)
        return false;
    struct call_arguments arguments = call_arguments_read(triage, (size_t)found);
    const char *text = call_format(&arguments, 0, &has_gaps);
    if (!text || has_gaps)
        return false;
    triage->verdict->message = text;
    return fnmatch("*:[0-9]*: *ssertion * failed: *", text, 0) == 0
               ? triage_conclude(triage, "assertion", "An assertion failed.")
               : triage_conclude(triage, "abort", "The C++ library gave up.");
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
            describe_check(triage, reporter, (size_t)found);
        return triage_conclude(triage, "assertion", "An assertion failed.");
    }
    return explain_verbose_abort(triage);
}
