#include "report/rules.h"

#include "lib/base/cleanup.h"
#include "lib/base/error.h"
#include "lib/base/text.h"
#include "report/frame.h"
#include "report/function_name.h"
#include "report/signature.h"
#include "report/stacks.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <xxhash.h>

enum { MAX_FILE_SIZE = 1 << 20, MAX_WORDS = 3 };

static const char BLANKS[] = " \t\r", BYTE_ORDER_MARK[] = "\xef\xbb\xbf";
static const char *const subjects[] = {
    [RULE_FUNCTION] = "function", [RULE_FILE] = "file",       [RULE_MODULE] = "module",
    [RULE_TEST] = "test",         [RULE_PROGRAM] = "program", [RULE_TITLE] = "title"};
static const char EXPECT[] = "expect";

struct words {
    char *items[MAX_WORDS + 1];
    size_t count;
};

/* Cuts the line up in place. Returns what is wrong with it, or NULL. */
static const char *split_words(char *line, struct words *words)
{
    const char *carriage_return = strchr(line, '\r');

    if (carriage_return && carriage_return[strspn(carriage_return, BLANKS)])
        return "it has a carriage return inside; end lines with LF or CRLF";
    while (*(line += strspn(line, BLANKS)) && *line != '#' && words->count <= MAX_WORDS) {
        bool is_quoted = *line == '"' || *line == '\'';
        char *end = is_quoted ? strchr(line + 1, *line) : line + strcspn(line, BLANKS);
        if (!end)
            return "a quote is not closed";
        words->items[words->count++] = line + is_quoted;
        line = end + (*end != '\0');
        *end = '\0';
    }
    return NULL;
}

static const char *add_line(struct rules *rules, char *line)
{
    struct words words = {0};
    const char *problem = split_words(line, &words);
    enum rule_subject subject = 0;

    if (problem || !words.count)
        return problem;
    for (size_t i = 0; i < words.count; i++)
        if (strstr(words.items[i], "\u00a0"))
            return "it has a no-break space; use a plain one";
    bool expects = strcasecmp(words.items[0], EXPECT) == 0;
    if (!expects && strcasecmp(words.items[0], "skip") != 0)
        return "a rule starts with 'skip' or 'expect', as in 'skip function log_fatal'";
    while (subject < LENGTH(subjects) && strcasecmp(words.items[1] ?: "", subjects[subject]) != 0)
        subject++;
    if (expects && (subject < RULE_TEST || subject == LENGTH(subjects)))
        return "'expect' must be followed by 'test', 'program' or 'title'";
    if (!expects && subject >= RULE_TEST)
        return "'skip' must be followed by 'function', 'file' or 'module'";
    if (!words.items[2] || !*words.items[2])
        return expects ? "the name or pattern to expect is missing"
                       : "the name or pattern to skip is missing";
    if (words.count > MAX_WORDS)
        return "a rule takes one pattern; put one with spaces in quotes, and others on their own "
               "lines";
    if (strncmp(words.items[2], "“", 2) == 0) /* all such marks start with these bytes */
        return "the pattern is in typographic quotes; use plain ones";
    char *pattern = strdup(words.items[2]);
    if (pattern && ARRAY_PUSH(expects ? &rules->expectations : &rules->skips,
                              (struct rule_line){subject, pattern}))
        return NULL;
    free(pattern);
    return "out of memory";
}

bool rules_read(struct rules *rules, const char *path, struct inquest_error *error)
{
    AUTO_FILE FILE *file = fopen(path, "re");
    AUTO_FREE char *text = file ? malloc(MAX_FILE_SIZE + 1) : NULL;
    size_t size = text ? fread(text, 1, MAX_FILE_SIZE + 1, file) : 0;

    if (!text || ferror(file))
        return error_set(error, INQUEST_ERROR_SYSTEM, "cannot read %s: %m", path);
    if (size > MAX_FILE_SIZE)
        return error_set(error, INQUEST_ERROR_DAMAGED,
                         "%s is larger than the 1 MiB that rules may be", path);
    text[size] = '\0';
    char *line = text + (strncmp(text, BYTE_ORDER_MARK, 3) == 0 ? 3 : 0), *end;
    for (unsigned number = 1; line < text + size; number++, line = end + 1) {
        end = strchrnul(line, '\n');
        bool has_zero = !*end && end < text + size;
        *end = '\0';
        const char *problem = has_zero ? "it has zero bytes, as UTF-16 does; save the file as UTF-8"
                                       : add_line(rules, line);
        if (problem)
            return error_set(error, INQUEST_ERROR_DAMAGED, "%s, line %u: %s", path, number,
                             problem);
    }
    return true;
}

void rules_deinit(struct rules *rules)
{
    ARRAY_FOR_EACH (rule, &rules->skips)
        free(rule->pattern);
    ARRAY_FOR_EACH (rule, &rules->expectations)
        free(rule->pattern);
    free(rules->skips.items);
    free(rules->expectations.items);
    *rules = (struct rules){0};
}

/* The pattern may match the whole path, or its last parts, or those of a folder above it. */
static bool path_matches(const char *pattern, const char *path)
{
    AUTO_FREE char *wanted = strdup(pattern + (text_starts_with(pattern, "./") ? 2 : 0));

    if (!wanted || !*wanted)
        return false;
    if (strchr(wanted, '\0')[-1] == '/')
        strchr(wanted, '\0')[-1] = '\0';
    for (; path; path = strchr(path, '/') ? strchr(path, '/') + 1 : NULL)
        if (strcmp(wanted, path) == 0 || fnmatch(wanted, path, FNM_LEADING_DIR) == 0)
            return true;
    return false;
}

/* A name may be copied from a title, or from a stack with its parameters. */
static bool function_matches(const char *pattern, const struct frame *frame)
{
    char plain[MAX_PLAIN_NAME], plain_pattern[MAX_PLAIN_NAME];

    plain_name_in(frame->function, frame->file, plain);
    plain_name(pattern, plain_pattern);
    return strcmp(plain_pattern, plain) == 0 || fnmatch(pattern, plain, 0) == 0;
}

static bool is_skipped(const struct rules *rules, const struct frame *frame)
{
    ARRAY_FOR_EACH (rule, &rules->skips)
        if (rule->subject == RULE_FUNCTION
                ? frame->function && function_matches(rule->pattern, frame)
                : path_matches(rule->pattern,
                               rule->subject == RULE_FILE ? frame->file : frame->module))
            return true;
    return false;
}

static bool mark_frames(const struct rules *rules, json_object *thread)
{
    bool has_changed = false;

    FOR_EACH_FRAME (frame, thread) {
        if (frame.skipped || !is_skipped(rules, &frame))
            continue;
        thread_skip_frame(thread, frame.index);
        has_changed = true;
    }
    return has_changed;
}

void rules_apply(const struct rules *rules, json_object *report)
{
    json_object *threads = rules->skips.count ? json_get(report, "threads") : NULL;
    bool has_changed = false;

    /* Only with a deadlock do other threads than the first go into the signature. */
    JSON_FOR_EACH (thread, threads) {
        has_changed |= mark_frames(rules, thread);
        if (!json_get(json_get(report, "crash"), "deadlock"))
            break;
    }
    json_object *goroutines = threads ? report_deadlocked_goroutines(report) : NULL;
    JSON_FOR_EACH (goroutine, goroutines)
        has_changed |= mark_frames(rules, goroutine);
    if (threads && report_stuck_goroutine(report))
        has_changed |= mark_frames(rules, report_stuck_goroutine(report));
    json_object *recorded = threads ? report_recorded_stacks(report) : NULL;
    JSON_FOR_EACH (stack, recorded)
        has_changed |= mark_frames(rules, stack);
    if (has_changed)
        report_sign(report);
}

/* The exact name matches too, even if it has brackets, which are special in a pattern. */
static bool name_matches(const char *pattern, const char *name)
{
    return name && (strcmp(pattern, name) == 0 || fnmatch(pattern, name, 0) == 0);
}

/* Unlike path_matches(), a folder's name does not match the files in it: a rule for the program
 * "test" must not match every program under test/. */
static bool program_matches(const char *pattern, const char *path)
{
    pattern += text_starts_with(pattern, "./") ? 2 : 0;
    if (path && !strchr(pattern, '/'))
        return name_matches(pattern, basename(path));
    for (; path; path = strchr(path, '/') ? strchr(path, '/') + 1 : NULL)
        if (name_matches(pattern, path))
            return true;
    return false;
}

char *rules_expectation(const struct rules *rules, struct crash_names names)
{
    char *text;

    ARRAY_FOR_EACH (rule, &rules->expectations)
        if (rule->subject == RULE_PROGRAM
                ? program_matches(rule->pattern, names.program)
                : name_matches(rule->pattern,
                               rule->subject == RULE_TEST ? names.test : names.title))
            return asprintf(&text, "%s %s %s", EXPECT, subjects[rule->subject], rule->pattern) < 0
                       ? NULL
                       : text;
    return NULL;
}

void rules_mark_expected(const struct rules *rules, json_object *report)
{
    json_object *process = json_get(report, "process");
    const char *old = json_get_text(report, "expected");

    if (old && !text_starts_with(old, EXPECT))
        return;
    if (old)
        json_object_object_del(report, "expected");
    AUTO_FREE char *rule = rules_expectation(
        rules, (struct crash_names){
                   json_get_text(report, "test"),
                   json_get_text_or(process, "executable", json_get_text(process, "name")),
                   json_get_text(json_get(report, "signature"), "title")});
    json_set_text(report, "expected", rule);
}

uint64_t rules_digest(const struct rules *rules)
{
    uint64_t sum = 0;

    ARRAY_FOR_EACH (rule, &rules->skips)
        sum += XXH3_64bits_withSeed(rule->pattern, strlen(rule->pattern), rule->subject);
    ARRAY_FOR_EACH (rule, &rules->expectations)
        sum += XXH3_64bits_withSeed(rule->pattern, strlen(rule->pattern), rule->subject);
    return sum;
}
