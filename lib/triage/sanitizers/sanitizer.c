/* A sanitizer's finding: one that it has just printed, or one for which it aborted. Then only
 * AddressSanitizer still has the text, and ThreadSanitizer a description. Of the others, the
 * functions on the stack tell the kind of error. */
#include "lib/triage/known_frames.h"
#include "lib/triage/sanitizers/printed_stack.h"
#include "lib/triage/sanitizers/report_text.h"

enum { DEPTH = 16, MAX_REPORT_SIZE = 64 << 10, MAX_TRIES = 16 };

#define FIND(...) TRIAGE_FIND_FUNCTION(triage, DEPTH, LIBRARY_SANITIZER, __VA_ARGS__)

/* A sanitizer maps fresh pages for its report, so the text starts a page. */
static bool may_be_report(const struct triage *triage, uint64_t address)
{
    return address % triage->snapshot->page_size == 0 && triage_is_writable(triage, address) &&
           triage_text(triage, address, 16);
}

static const char *report_at(struct triage *triage, uint64_t address)
{
    if (!may_be_report(triage, address))
        return NULL;
    char *report = arena_allocate(triage->arena, MAX_REPORT_SIZE + 1, 1);
    for (size_t size = 0; report && size < MAX_REPORT_SIZE && strlen(report) == size;
         size += CHUNK_SIZE)
        memory_read(triage->modules, address + size, report + size, CHUNK_SIZE);
    return report ? sanitizer_report_read(triage, report) : NULL;
}

/* AddressSanitizer holds a copy of its report while it aborts. A leak's is only in the buffer that
 * it was gathered in, which newer versions keep behind a second pointer. */
static const char *read_report(struct triage *triage)
{
    struct stack_window window = triage_window(triage, DEPTH);
    int leaks = FIND("__lsan::*");
    const char *name = NULL;

    for (uint64_t at = triage->frames->sp, tries = 0; at < window.end && !name && tries < MAX_TRIES;
         at += triage->word_size) {
        tries += may_be_report(triage, triage_word(triage, at));
        name = report_at(triage, triage_word(triage, at));
    }
    struct module *module =
        name || leaks < 0 ? NULL : module_map_find(triage->modules, triage->frames[leaks].pc);
    if (!module)
        return name;
    uint64_t buffer = triage_word(
        triage, module_variable(triage->modules, module, "_ZN6__asanL20error_message_bufferE"));
    return report_at(triage, buffer) ?: report_at(triage, triage_word(triage, buffer));
}

/* A runtime that is linked in and stripped has no names: only a long way down to abort(). */
static bool may_be_in_sanitizer(const struct triage *triage)
{
    enum { LONG_WAY = 4 };
    size_t nameless = 0;

    for (size_t i = 0; i < DEPTH && i < triage->frame_count; i++)
        nameless +=
            !triage_function(triage, i) &&
            module_map_find(triage->modules, triage->frames[i].pc) == triage->modules->program;
    return nameless >= LONG_WAY || TRIAGE_FIND_LIBRARY(triage, DEPTH, LIBRARY_SANITIZER) >= 0;
}

static bool conclude(struct triage *triage, const char *name)
{
    if (!name)
        return triage_conclude(triage, "sanitizer-error",
                               "A sanitizer found an error, and printed a report.");
    return triage_conclude(triage, "sanitizer-error", "%s found %s.", name,
                           strcmp(name, "LeakSanitizer") == 0 ? "memory that was never freed"
                                                              : "an error");
}

bool explain_sanitizer(struct triage *triage)
{
    static const struct {
        const char *function, *name, *kind;
    } reporters[] = {
        {"__tsan::ReportRace", "ThreadSanitizer", "data-race"},
        {"__tsan::ReportDeadlock", "ThreadSanitizer", "lock-order-inversion"},
        {"__msan*", "MemorySanitizer", "use-of-uninitialized-value"},
        {"__lsan::*", "LeakSanitizer", "leak"},
    };

    if (!triage->signal.number && triage->snapshot->finding && *triage->snapshot->finding)
        return conclude(triage, sanitizer_report_read(triage, triage->snapshot->finding));
    if (triage->signal.number != LINUX_SIGABRT || !may_be_in_sanitizer(triage))
        return false;
    const char *name = read_report(triage), *described;
    if (!name && (described = thread_sanitizer_report(triage)))
        name = sanitizer_report_read(triage, described);
    /* The library's interceptors are on the stack of an ordinary abort too. */
    if (!name &&
        FIND("__sanitizer::Die", "__sanitizer::Abort", "__asan_report_*", "__msan_warning*") < 0)
        return false;
    if (!name)
        sanitizer_claim_frames(triage, (size_t)(FIND("__msan_warning*") + 1));
    for (size_t i = 0; i < LENGTH(reporters) && !name; i++)
        if (FIND(reporters[i].function) >= 0) {
            name = reporters[i].name;
            triage->verdict->detail = reporters[i].kind;
            triage->verdict->message =
                arena_format(triage->arena, "%s: %s", name, reporters[i].kind);
        }
    return conclude(triage, name);
}
