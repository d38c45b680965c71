#include "lib/triage/sanitizers/report_text.h"

#include "lib/base/known_code.h"
#include "lib/base/text.h"
#include "lib/triage/sanitizers/printed_stack.h"

#include <ctype.h>
#include <fnmatch.h>

/* LeakSanitizer itself stops at that many leaks. */
enum { MAX_STACKS = 8, MAX_LEAKS = 5000 };

static const struct heading {
    const char *pattern, *role;
} headings[] = {
    {"freed by thread * here:", "freed"},
    {"previously allocated by thread * here:", "allocated"},
    {"allocated by thread * here:", "allocated"},
    {"*irect leak of * allocated from:", "allocated"},
    {"Thread *created by *:", "thread-created"},
    {"Previous * by *:", "raced"},
    {"Location is heap block of size * allocated by *:", "allocated"},
    {"Location is file descriptor * created by * at:", "allocated"},
    {"Mutex *acquired here while holding *:", "locked"},
    {"Mutex M* previously acquired by the same thread here:", "held"},
    {"Uninitialized value was created*", "allocated"},
    {"Uninitialized value was stored to memory at", "stored"},
    {"Memory was marked as uninitialized", "freed"},
    {"* destroyed", "freed"},
};

/* These only lead on to the frames. */
static const char *const heading_ends[] = {" here:", " from:", " at:", " at", ":"};

/* Lines that say what was accessed, and so are kept in the message. */
static const char *const explanations[] = {
    "READ of size * at 0x*",
    "WRITE of size * at 0x*",
    "0x* is located * of * variable *",
    "0x* is located * region *",
    "* <== Memory access at offset *",
    "Read of size * at 0x*",
    "Write of size * at 0x*",
    "Atomic * of size * at 0x*",
    "Location is global *",
    "Location is stack of *",
    "Cycle in lock order graph: *",
    NULL,
};

struct finding {
    const char *name, *kind;
    const char *headline, *explanation;
    struct inquest_recorded_stack own; /* the one with no heading: where the fault was found */
    ARRAY(struct inquest_recorded_stack) stacks;
    bool has_direct_leak;
};

static bool is_leak(const struct finding *finding)
{
    return strcmp(finding->name, "LeakSanitizer") == 0;
}

static char *make_label(const struct triage *triage, const char *line)
{
    size_t length = strlen(line);

    for (size_t i = 0; i < LENGTH(heading_ends) && !line[length]; i++)
        if (length > strlen(heading_ends[i]) &&
            strcmp(line + length - strlen(heading_ends[i]), heading_ends[i]) == 0)
            length -= strlen(heading_ends[i]);
    char *label = arena_copy(triage->arena, line, length);
    if (label)
        *label = (char)toupper(*label);
    return label;
}

/* What only a leaked block points to is no leak of its own. But in a cycle, all are such. */
static bool is_wanted(struct finding *finding, const char *line)
{
    finding->has_direct_leak |= text_starts_with(line, "Direct leak");
    return is_leak(finding) ? finding->stacks.count < MAX_LEAKS &&
                                  *line == (finding->has_direct_leak ? 'D' : 'I')
                            : finding->stacks.count < MAX_STACKS;
}

/* Returns whether the line is a heading. */
static bool read_stack(const struct triage *triage, struct finding *finding, const char *line,
                       const char *rest)
{
    for (const struct heading *heading = headings; heading < headings + LENGTH(headings); heading++)
        if (fnmatch(heading->pattern, line, 0) == 0) {
            /* To ThreadSanitizer, freeing is a write. */
            bool frees = strcmp(heading->role, "raced") == 0 && strstr(finding->kind, "after-free");
            struct inquest_recorded_stack stack = {frees ? "freed" : heading->role};
            if (is_wanted(finding, line) && sanitizer_stack_read(triage, rest, &stack) &&
                (stack.label = make_label(triage, line)))
                ARRAY_PUSH(&finding->stacks, stack);
            return true;
        }
    return false;
}

/* "AddressSanitizer: heap-use-after-free file.c:12 in function", or "ThreadSanitizer: data race
 * (pid=7)". Only ThreadSanitizer's kinds have several words, which its summary does not set off. */
static void read_headline(const struct triage *triage, struct finding *finding, const char *text)
{
    const char *words = strchr(text, ':') + strlen(": "), *aside = strstr(words, " (");

    finding->headline = arena_string(triage->arena, text) ?: "";
    if (!finding->name)
        finding->name = arena_copy(triage->arena, text, strcspn(text, ":")) ?: "";
    bool has_phrase =
        strcmp(finding->name, "ThreadSanitizer") == 0 && islower((unsigned char)*words);
    if (has_phrase && finding->kind)
        return;
    char *kind = arena_copy(triage->arena, words,
                            !has_phrase ? strcspn(words, " ")
                            : aside     ? (size_t)(aside - words)
                                        : strlen(words));
    for (char *at = kind; at && (at = strchr(at, ' '));)
        *at = '-';
    finding->kind = is_leak(finding) ? "leak" : kind ?: "";
}

static void conclude(struct triage *triage, struct finding *finding)
{
    struct inquest_verdict *verdict = triage->verdict;
    int place = sanitizer_stack_place(triage, &finding->own);

    if (place >= 0)
        sanitizer_claim_frames(triage, (size_t)place);
    else if (finding->own.count)
        ARRAY_PUSH(&finding->stacks, finding->own);
    verdict->message = arena_format(triage->arena, "%s%s", finding->headline, finding->explanation);
    verdict->detail = finding->kind;
    if (finding->stacks.count)
        verdict->stacks = arena_copy(triage->arena, finding->stacks.items,
                                     finding->stacks.count * sizeof *finding->stacks.items);
    verdict->stack_count = verdict->stacks ? finding->stacks.count : 0;
}

/* The first line of the last finding, or the end of the text. Errors that the program
 * survived come before the last. */
static const char *last_finding(const char *report)
{
    const char *last = report + strlen(report);
    char line[MAX_PRINTED_LINE];

    for (const char *at = report, *start = at; sanitizer_next_line(&at, line); start = at)
        if (text_matches_any(line,
                             WORDS("*ERROR: [A-Z]*Sanitizer: ?*", "*WARNING: [A-Z]*Sanitizer: ?*")))
            last = start;
    return last;
}

const char *sanitizer_report_read(struct triage *triage, const char *report)
{
    struct finding finding = {.explanation = "", .own = {"found", "Where it was found"}};
    const char *at = last_finding(report);
    char line[MAX_PRINTED_LINE];
    bool has_heading = false;

    if (!sanitizer_next_line(&at, line))
        return NULL;
    const char *name = strstr(line, "Sanitizer: ");
    while (name > line && name[-1] != ' ')
        name--;
    read_headline(triage, &finding, name);
    for (const char *start = at; sanitizer_next_line(&at, line); start = at) {
        if (*line == '#' && !has_heading && !finding.own.count)
            sanitizer_stack_read(triage, start, &finding.own);
        else if (*line != '#')
            has_heading |= read_stack(triage, &finding, line, at);
        if (text_matches_any(line, WORDS("SUMMARY: [A-Z]*Sanitizer: ?*")))
            read_headline(triage, &finding, line + strlen("SUMMARY: "));
        if (strlen(finding.explanation) < MAX_MESSAGE_SIZE && text_matches_any(line, explanations))
            finding.explanation =
                arena_format(triage->arena, "%s\n%.*s", finding.explanation,
                             (int)strlen(line) - (line[strlen(line) - 1] == ':'), line)
                    ?: "";
    }
    conclude(triage, &finding);
    free(finding.stacks.items);
    return finding.name;
}
