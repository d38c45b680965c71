#include "report/render/phrases.h"

#include "lib/base/text.h"
#include "report/clip.h"
#include "report/render/abridge.h"
#include "report/runtime_code.h"
#include "report/stacks.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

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

const char *phrase_module_without(json_object *report, enum lack lack)
{
    static const char *const statuses[][2] = {
        [LACK_FILE] = {"missing", "mismatch"}, [LACK_DEBUG_INFO] = {"stripped", "symbols"}};
    json_object *thread = report_first_thread(report);
    struct optional_address checked = {0};

    FOR_EACH_FRAME (frame, thread) {
        if (frame.file || !frame.module ||
            (checked.is_known && frame_module_start(&frame).value == checked.value) ||
            (lack == LACK_DEBUG_INFO && frame_is_runtime(&frame)))
            continue;
        checked = frame_module_start(&frame);
        const char *status = json_get_text_or(frame_module(&frame, report), "status", "");
        if (strcmp(status, statuses[lack][0]) == 0 || strcmp(status, statuses[lack][1]) == 0)
            return basename(frame.module);
    }
    return NULL;
}

const char *phrase_function(const struct frame *frame)
{
    if (frame->signal_trampoline)
        return "<signal handler called>";
    if (frame->not_code)
        return frame_has_return_address(frame) ? "<bad return address>" : "<not code>";
    return frame->function ?: "??";
}

const char *phrase_doubt(const struct frame *frame)
{
    static const char *const doubts[] = {
        [TRUST_UNKNOWN] = "found in a way that is unknown to this version",
        [TRUST_LINK_REGISTER] = "inferred from the return address",
        [TRUST_CODE_ANALYSIS] = "inferred from the code",
        [TRUST_FRAME_POINTER] = "inferred from the frame pointer",
        [TRUST_SCAN] = "guessed by scanning the stack",
        [TRUST_JOURNAL] = "as systemd-coredump logged it",
        [TRUST_SANITIZER] = NULL, /* the heading of its stack says so */
    };
    const char *doubt =
        frame->after_guess && frame->trust != TRUST_SCAN ? "follows a guess" : doubts[frame->trust];

    if (!doubt && frame->inferred)
        return "inferred from the runtime's nearest record";
    if (!doubt && frame->order_inferred)
        return "its order among the native frames is inferred";
    return !doubt && frame->same_code_as ? "one of several functions that share this code" : doubt;
}

struct sentence phrase_fold(const struct frame *fold)
{
    struct sentence sentence;
    int length =
        snprintf(sentence.text, sizeof sentence.text, "%" PRId64 " more frames", fold->folded);

    if (fold->cycle)
        snprintf(sentence.text + length, sizeof sentence.text - length, ", in a cycle of %" PRId64,
                 fold->cycle);
    return sentence;
}

struct sentence phrase_ending(json_object *crash)
{
    struct sentence sentence = {"a handler then ended the process"};

    if (json_get(crash, "ending_thread"))
        snprintf(sentence.text, sizeof sentence.text,
                 "while its handler ran, thread %" PRId64 " got the fatal signal",
                 json_get_number(crash, "ending_thread"));
    return sentence;
}

struct sentence phrase_threads(json_object *report, json_object *group)
{
    enum { MAX_LISTED = 8 };
    const char *process_name = json_get_text_or(json_get(report, "process"), "name", "");
    struct sentence sentence = {"Thread"};
    char *at = sentence.text + strlen(sentence.text), *end = sentence.text + sizeof sentence.text;
    size_t count = json_count(group);

    if (count > 1)
        at = sentence.text + snprintf(sentence.text, sizeof sentence.text,
                                      "%zu threads with the same stack:", count);
    for (size_t i = 0; i < count && i < MAX_LISTED; i++) {
        json_object *thread = json_object_array_get_idx(group, i);
        const char *name = json_get_text_or(thread, "name", process_name);
        at += snprintf(at, (size_t)(end - at), "%s %d", i ? "," : "",
                       (int)json_get_number(thread, "tid"));
        if (strcmp(name, process_name) != 0)
            at += snprintf(at, (size_t)(end - at), " (%.32s)", name);
    }
    if (count > MAX_LISTED)
        snprintf(at, (size_t)(end - at), " and %zu more", count - MAX_LISTED);
    return sentence;
}

struct sentence phrase_distinction(json_object *report)
{
    return phrase_signed_distinction(json_get(report, "signature"),
                                     json_get_text(json_get(report, "crash"), "detail"));
}

static bool has_cause(json_object *signature, const char *cause)
{
    return text_starts_with(json_get_text_or(signature, "title", ""), cause);
}

struct sentence phrase_signed_distinction(json_object *signature, const char *detail)
{
    enum { DETAIL_ROOM = 80, CALLER_ROOM = 120 };
    json_object *frames = json_get(signature, "frames");
    bool is_recursion = has_cause(signature, "stack-overflow");
    char type[MAX_ABRIDGED_NAME];
    struct sentence sentence;

    detail = detail ?: "";
    if (has_cause(signature, "uncaught-exception")) {
        detail = abridge_name(detail, DETAIL_ROOM, type);
        /* A type that was stored cut short has a list with no end. */
        char *list = detail == type && strlen(type) > DETAIL_ROOM ? strchr(type, '<') : NULL;
        if (list)
            snprintf(list, sizeof type - (size_t)(list - type), "<...>");
    }

    int kept = (int)clipped_length(detail, DETAIL_ROOM);
    int length = snprintf(sentence.text, sizeof sentence.text, "%.*s%s", kept, detail,
                          detail[kept] ? "..." : "");
    const char *separator = is_recursion ? (length ? "; with " : "with ")
                            : length     ? "; called from "
                                         : "called from ";

    JSON_FOR_EACH (token, frames) {
        const char *name = json_object_get_string(token);
        /* A build-id and an offset say nothing to a reader. */
        if (token_index == 0 || token_index > 2 || strstr(name, "+0x"))
            continue;
        kept = (int)clipped_length(name, CALLER_ROOM);
        length += snprintf(sentence.text + length, sizeof sentence.text - length, "%s%.*s%s",
                           separator, kept, name, name[kept] ? "..." : "");
        separator = ", ";
    }
    return sentence;
}

/* Adds to a list with commas. A text that is NULL, or that does not fit, is left out. */
static void list_part(struct sentence *list, const char *label, const char *text)
{
    size_t length = strlen(list->text);

    if (text && length + strlen(label) + strlen(text) + 2 < sizeof list->text)
        sprintf(list->text + length, "%s%s%s", length ? ", " : "", label, text);
}

struct sentence phrase_time(json_object *report)
{
    int64_t time = json_get_number(report, "time");
    const char *source = json_get_text_or(report, "time_source", "");
    struct sentence sentence = {""};
    struct tm parts;

    if (time > 0 && gmtime_r(&(time_t){time}, &parts))
        strftime(sentence.text, sizeof sentence.text,
                 strcmp(source, "file") == 0     ? "%F %T UTC (the file's time)"
                 : strcmp(source, "apport") == 0 ? "%F %T UTC (time zone assumed)"
                                                 : "%F %T UTC",
                 &parts);
    return sentence;
}

struct sentence phrase_context(json_object *report)
{
    json_object *host = json_get(report, "host");
    struct sentence list = {""};

    list_part(&list, "", json_get_text(host, "name"));
    list_part(&list, "", json_get_text(json_get(host, "os"), "name"));
    list_part(&list, "", json_get_text_or(report, "user_unit", json_get_text(report, "unit")));
    if (json_get(report, "container") && !*phrase_container(report).text)
        list_part(&list, "", "in a container");
    return list;
}

struct sentence phrase_container(json_object *report)
{
    json_object *container = json_get(report, "container");
    struct sentence list = {""};

    list_part(&list, "", json_get_text(container, "name"));
    list_part(&list, "pod ", json_get_text(container, "pod"));
    list_part(&list, "namespace ", json_get_text(container, "namespace"));
    list_part(&list, "image ", json_get_text(container, "image"));
    return list;
}

const char *phrase_end(json_object *thread)
{
    static const char *const ends[][2] = {
        {"outermost", NULL},
        {"memory-missing", "the rest of this stack is not in the core"},
        {"no-unwind-info", "nothing shows what called this"},
        {"bad-frame", "the stack is damaged from here on"},
        {"bad-pc", "no function can be at this address, and nothing shows what came before it"},
    };

    for (size_t i = 0; i < sizeof ends / sizeof *ends; i++)
        if (strcmp(ends[i][0], json_get_text_or(thread, "end", "outermost")) == 0)
            return ends[i][1];
    return "the walk stopped at a limit";
}

struct sentence phrase_goroutines(json_object *goroutine)
{
    int64_t id = json_get_number(goroutine, "id"), count = json_get_number(goroutine, "count");
    const char *state = json_get_text_or(goroutine, "state", "");
    struct sentence sentence;

    if (count > 1)
        snprintf(sentence.text, sizeof sentence.text,
                 "%" PRId64 " goroutines, from %" PRId64 " (%s)", count, id, state);
    else
        snprintf(sentence.text, sizeof sentence.text, "Goroutine %" PRId64 " (%s)", id, state);
    return sentence;
}
