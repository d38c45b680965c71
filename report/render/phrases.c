#include "report/render/phrases.h"

#include "report/place.h"

#include <inttypes.h>
#include <string.h>

struct phrase {
    const char *key, *text;
};

static const char *look_up(const struct phrase *phrase, const char *key)
{
    while (phrase->key && strcmp(phrase->key, key) != 0)
        phrase++;
    return phrase->text;
}

const char *phrase_program(json_object *report)
{
    json_object *process = json_get(report, "process");
    const char *executable = json_get_text(process, "executable");

    return executable ? basename(executable) : json_get_text_or(process, "name", "unknown program");
}

const char *phrase_command(json_object *report)
{
    json_object *process = json_get(report, "process");

    return json_get_text_or(process, "command_line",
                            json_get_text_or(process, "executable", phrase_program(report)));
}

const char *phrase_command_end(json_object *report)
{
    enum { KEPT_BY_THE_KERNEL = 79 };
    const char *line = json_get_text_or(json_get(report, "process"), "command_line", "");

    return strlen(line) == KEPT_BY_THE_KERNEL ? "..." : "";
}

const char *phrase_function(json_object *frame)
{
    if (json_get_flag(frame, "signal_trampoline"))
        return "<signal handler called>";
    if (json_get_flag(frame, "not_code"))
        return frame_is_at_call(frame) ? "<bad return address>" : "<not code>";
    return json_get_text_or(frame, "function", "??");
}

const char *phrase_doubt(json_object *frame)
{
    static const struct phrase doubts[] = {
        {"context", NULL},
        {"cfi", NULL},
        {"exidx", NULL},
        {"signal-frame", NULL},
        {"link-register", "inferred from the return address"},
        {"code-analysis", "inferred from the code"},
        {"frame-pointer", "inferred from the frame pointer"},
        {"journal", "as systemd-coredump logged it"},
        {NULL, "guessed by scanning the stack"},
    };
    const char *trust = json_get_text_or(frame, "trust", "");

    const char *doubt = json_get_flag(frame, "after_guess") && strcmp(trust, "scan") != 0
                            ? "follows a guess"
                            : look_up(doubts, trust);

    return !doubt && json_get(frame, "same_code_as")
               ? "one of several functions that share this code"
               : doubt;
}

struct sentence phrase_fold(json_object *fold)
{
    struct sentence sentence;
    int length = snprintf(sentence.text, sizeof sentence.text, "%" PRId64 " more frames",
                          json_get_number(fold, "folded"));

    if (json_get_number(fold, "cycle"))
        snprintf(sentence.text + length, sizeof sentence.text - length, ", in a cycle of %" PRId64,
                 json_get_number(fold, "cycle"));
    return sentence;
}

struct sentence phrase_threads(json_object *group)
{
    enum { MAX_LISTED = 8 };
    struct sentence sentence = {"Thread"};
    char *at = sentence.text + strlen(sentence.text), *end = sentence.text + sizeof sentence.text;
    size_t count = json_count(group);

    if (count > 1)
        at = sentence.text + snprintf(sentence.text, sizeof sentence.text,
                                      "%zu threads with the same stack:", count);
    for (size_t i = 0; i < count && i < MAX_LISTED; i++)
        at += snprintf(at, (size_t)(end - at), "%s %d", i ? "," : "",
                       (int)json_get_number(json_object_array_get_idx(group, i), "tid"));
    if (count > MAX_LISTED)
        snprintf(at, (size_t)(end - at), " and %zu more", count - MAX_LISTED);
    return sentence;
}

struct sentence phrase_distinction(json_object *report)
{
    json_object *crash = json_get(report, "crash"),
                *frames = json_get(json_get(report, "signature"), "frames");
    const char *detail = json_get_text_or(crash, "detail", "");
    bool is_recursion = strcmp(json_get_text_or(crash, "cause", ""), "stack-overflow") == 0;
    struct sentence sentence;
    int length = snprintf(sentence.text, sizeof sentence.text, "%.80s", detail);
    const char *separator = is_recursion ? (length ? "; with " : "with ")
                            : length     ? "; called from "
                                         : "called from ";

    JSON_FOR_EACH (frame, frames) {
        const char *name = json_object_get_string(frame);
        /* A build-id and an offset say nothing to a reader. */
        if (frame_index == 0 || frame_index > 2 || strstr(name, "+0x"))
            continue;
        length += snprintf(sentence.text + length, sizeof sentence.text - length, "%s%.60s",
                           separator, name);
        separator = ", ";
    }
    return sentence;
}

struct sentence phrase_context(json_object *report)
{
    json_object *host = json_get(report, "host");
    const char *parts[] = {json_get_text(host, "name"), json_get_text(json_get(host, "os"), "name"),
                           json_get_text_or(report, "user_unit", json_get_text(report, "unit")),
                           json_get(report, "container") ? "in a container" : NULL};
    struct sentence sentence = {""};
    size_t length = 0;

    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        if (parts[i] && length + strlen(parts[i]) + 2 < sizeof sentence.text)
            length += (size_t)sprintf(sentence.text + length, "%s%s", length ? ", " : "", parts[i]);
    return sentence;
}

const char *phrase_end(json_object *thread)
{
    static const struct phrase ends[] = {
        {"outermost", NULL},
        {"memory-missing", "the rest of this stack is not in the core"},
        {"no-unwind-info", "nothing shows what called this"},
        {"bad-frame", "the stack is damaged from here on"},
        {"bad-pc", "no function can be at this address, and nothing shows what came before it"},
        {NULL, "the walk stopped at a limit"},
    };
    return look_up(ends, json_get_text_or(thread, "end", ""));
}
