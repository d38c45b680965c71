/* How Node.js ends a process itself: for want of memory, for an exception that nothing caught, and
 * for an error in V8. It keeps no copy of what it prints, so the words are taken from the stack. */
#include "lib/base/known_code.h"
#include "lib/runtimes/node/v8.h"
#include "lib/triage/calls/call_values.h"

int v8_find_function(const struct v8 *v8, const struct triage *triage, const char *name)
{
    for (size_t i = 0; i < V8_ENDING_DEPTH; i++) {
        const struct inquest_named_frame *frame = triage_named_frame(triage, i);
        if (frame && frame->module == &v8->module->info &&
            function_is_among(frame->location->function, WORDS(name)))
            return (int)i;
    }
    return -1;
}

/* The first of V8's constants that fits a pattern and that the frames up to `depth` point to. */
static const char *find_constant(const struct v8 *v8, const struct triage *triage, size_t depth,
                                 const char *const *patterns)
{
    enum { LONGEST = 80 };
    uint64_t end = triage_window(triage, depth).end;

    for (uint64_t at = triage->frames->sp; at < end; at += V8_WORD) {
        uint64_t word = triage_word(triage, at);
        const char *text = module_map_find(triage->modules, word) == v8->module
                               ? triage_text(triage, word, LONGEST)
                               : NULL;
        if (text && text_matches_any(text, patterns))
            return text;
    }
    return NULL;
}

static bool explain_out_of_memory(const struct v8 *v8, struct triage *triage)
{
    int handler = v8_find_function(v8, triage, "node::OOMErrorHandler");

    if (handler < 0)
        return false;
    size_t caller = (size_t)handler + 1;
    const char *what = find_constant(v8, triage, caller, WORDS("Allocation failed - *"));
    const char *where = find_constant(v8, triage, caller + 1,
                                      WORDS("Reached heap limit", "Ineffective mark-compacts *"));
    if (!where)
        where = triage_call_text(triage, caller, 0);
    triage->verdict->message =
        what && where ? arena_format(triage->arena, "%s %s", where, what) : what;
    return triage_conclude(
        triage, "out-of-memory", "%s",
        what && strstr(what, "JavaScript heap")
            ? "Its JavaScript heap was full. --max-old-space-size sets the limit."
            : "Node.js could not get the memory that it needed.");
}

/* V8_Fatal() puts its message on the stack, after a marker, for crash reporters to find. */
static bool explain_fatal_error(const struct v8 *v8, struct triage *triage)
{
    enum { MESSAGE_SIZE = 512 };
    static const uint64_t marker = 0xdecade10;
    int fatal = v8_find_function(v8, triage, "V8_Fatal(*");

    if (fatal < 0)
        fatal = v8_find_function(v8, triage, "v8::base::FatalNoSecurityImpact");
    if (fatal < 0)
        return false;
    struct inquest_verdict *verdict = triage->verdict;
    uint64_t end = triage_window(triage, (size_t)fatal + 1).end;
    for (uint64_t at = triage->frames[fatal].sp; at < end && !verdict->message; at += V8_WORD)
        if (triage_word(triage, at) == marker)
            verdict->message = triage_text(triage, at + V8_WORD, MESSAGE_SIZE);
    const char *words = verdict->message ?: triage_call_text(triage, (size_t)fatal + 1, 0);
    if (words && strstr(words, "invalid size error"))
        return triage_conclude(triage, "out-of-memory", "An array grew larger than V8 allows.");
    verdict->detail = verdict->message;
    return triage_conclude(triage, "assertion", "A check in V8 failed.");
}

bool v8_explain(struct runtime *runtime, struct triage *triage)
{
    struct v8 *v8 = (struct v8 *)runtime;
    int signal = triage->signal.number;

    if (signal != LINUX_SIGABRT && signal != LINUX_SIGTRAP && signal != LINUX_SIGILL)
        return false;
    return explain_out_of_memory(v8, triage) || explain_fatal_error(v8, triage) ||
           (v8->layout && v8_explain_uncaught(v8, triage));
}
