#include "report/text.h"

#include "report/excerpt.h"
#include "report/function_name.h"
#include "report/phrases.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

enum { MAX_NAME_COLUMN = 40, LINE_WIDTH = 100 };

struct page {
    const struct terminal *terminal;
    const struct text_options *options;
    const char *executable;
    int64_t handler_depth;
};

static void write_signal(const struct terminal *terminal, json_object *signal)
{
    if (json_get_text(signal, "code"))
        terminal_print(terminal, STYLE_PLAIN, " (%s)", json_get_text(signal, "code"));
    if (json_get_text(signal, "address"))
        terminal_print(terminal, STYLE_PLAIN, " at address %s", json_get_text(signal, "address"));
}

static void write_verdict(const struct terminal *terminal, json_object *crash)
{
    json_object *first = json_get(crash, "first_fault"), *waits = json_get(crash, "deadlock");

    terminal_print(terminal, STYLE_PLAIN, "%s", json_get_text_or(crash, "summary", ""));
    terminal_newline(terminal);
    for (const char *line = json_get_text_or(crash, "message", ""); *line; line += *line == '\n') {
        int length = (int)strcspn(line, "\n");
        terminal_print(terminal, STYLE_CAUTION, "  | %.*s", length, line);
        terminal_newline(terminal);
        line += length;
    }
    if (first) {
        terminal_print(terminal, STYLE_PLAIN, "That raised %s",
                       json_get_text_or(first, "signal", "a signal"));
        write_signal(terminal, first);
        terminal_print(terminal, STYLE_PLAIN, ", and a handler then ended the process.");
        terminal_newline(terminal);
    }
    JSON_FOR_EACH (wait, waits) {
        terminal_print(terminal, STYLE_CAUTION,
                       "Deadlock: thread %" PRId64 " waits for mutex %s, held by thread %" PRId64
                       ".",
                       json_get_number(wait, "tid"),
                       json_get_text_or(wait, "variable", json_get_text_or(wait, "mutex", "")),
                       json_get_number(wait, "owner"));
        terminal_newline(terminal);
    }
}

static void write_setting(const struct terminal *terminal, json_object *report)
{
    struct sentence setting = phrase_setting(report);

    if (!*setting.text)
        return;
    terminal_print(terminal, STYLE_FAINT, "  Host       ");
    terminal_print(terminal, STYLE_PLAIN, "%s", setting.text);
    terminal_newline(terminal);
}

static void write_heading(const struct terminal *terminal, json_object *report)
{
    json_object *process = json_get(report, "process"), *crash = json_get(report, "crash"),
                *signature = json_get(report, "signature");
    const char *name = phrase_program(report), *signal = json_get_text(crash, "signal");
    size_t thread_count = json_count(json_get(report, "threads"));

    terminal_print(terminal, STYLE_ALARM, "%s: %s", name, json_get_text_or(signature, "title", ""));
    terminal_newline(terminal);
    write_verdict(terminal, crash);
    terminal_newline(terminal);

    if (signal) {
        terminal_print(terminal, STYLE_FAINT, "  Signal     ");
        terminal_print(terminal, STYLE_PLAIN, "%s", signal);
        write_signal(terminal, crash);
        terminal_newline(terminal);
    }
    terminal_print(terminal, STYLE_FAINT, "  Process    ");
    terminal_print(
        terminal, STYLE_PLAIN, "%s (",
        json_get_text_or(process, "command_line", json_get_text_or(process, "executable", name)));
    if (json_get_number(process, "pid"))
        terminal_print(terminal, STYLE_PLAIN, "pid %" PRId64 ", ", json_get_number(process, "pid"));
    terminal_print(terminal, STYLE_PLAIN, "%s, %zu thread%s)",
                   json_get_text_or(process, "arch", "?"), thread_count,
                   thread_count == 1 ? "" : "s");
    terminal_newline(terminal);
    write_setting(terminal, report);
    terminal_print(terminal, STYLE_FAINT, "  Signature  ");
    terminal_print(terminal, STYLE_PLAIN, "%s", json_get_text_or(signature, "hash", ""));
    terminal_newline(terminal);
}

static void write_place(const struct page *page, json_object *frame)
{
    const char *file = json_get_text(frame, "file"), *module = json_get_text(frame, "module");

    if (file)
        terminal_print(page->terminal, STYLE_PATH, "  %s:%" PRId64, file,
                       json_get_number(frame, "line"));
    if (!module)
        terminal_print(page->terminal, STYLE_FAINT, "  %s", json_get_text_or(frame, "pc", ""));
    else if (!file)
        terminal_print(page->terminal, STYLE_FAINT, "  %s+%s", basename(module),
                       json_get_text_or(frame, "offset", ""));
    else if (strcmp(module, page->executable) != 0)
        terminal_print(page->terminal, STYLE_FAINT, "  in %s", basename(module));
}

static void write_frame(const struct page *page, json_object *frame, int64_t number,
                        int name_column)
{
    const struct terminal *terminal = page->terminal;
    const char *doubt = phrase_doubt(frame);

    terminal_print(terminal, STYLE_FAINT, "  #%-3" PRId64, number);
    terminal_print(terminal, STYLE_CAUTION, "%c", doubt ? '~' : ' ');
    terminal_print(terminal, STYLE_STRONG, "%-*s", name_column, phrase_function(frame));
    write_place(page, frame);
    if (json_get_flag(frame, "inlined"))
        terminal_print(terminal, STYLE_FAINT, "  (inlined)");
    if (doubt)
        terminal_print(terminal, STYLE_CAUTION, "  [%s]", doubt);
    terminal_newline(terminal);
}

static void write_note(const struct terminal *terminal, const char *note)
{
    terminal_print(terminal, STYLE_CAUTION, "  ...  %s", note);
    terminal_newline(terminal);
}

static int name_column_of(json_object *frames)
{
    size_t width = 0;

    JSON_FOR_EACH (frame, frames)
        if (strlen(phrase_function(frame)) <= MAX_NAME_COLUMN)
            width = MAX(width, strlen(phrase_function(frame)));
    return (int)width;
}

static void write_stack(const struct page *page, json_object *thread)
{
    json_object *frames = json_get(thread, "frames");
    bool wants_excerpt = json_get_flag(thread, "crashed") && page->options->sources;
    int name_column = name_column_of(frames);
    int64_t handlers = page->handler_depth;
    uint64_t number = 0;

    JSON_FOR_EACH (frame, frames) {
        const char *file = json_get_text(frame, "file");
        int64_t line = json_get_number(frame, "line");
        if (json_get(frame, "folded")) {
            write_note(page->terminal, phrase_fold(frame).text);
            number += (uint64_t)json_get_number(frame, "folded");
            continue;
        }
        write_frame(page, frame, (int64_t)number++, name_column);
        /* The source shown is the program's own, where the first fault struck. */
        handlers -= handlers > 0 && json_get_flag(frame, "signal_trampoline");
        if (wants_excerpt && handlers <= 0 && file && line > 0 && line < INT32_MAX &&
            !frame_is_runtime(frame))
            wants_excerpt = !excerpt_write(page->terminal, page->options->sources, file, line);
    }
    if (phrase_end(thread))
        write_note(page->terminal, phrase_end(thread));
}

static void write_registers(const struct terminal *terminal, json_object *thread)
{
    json_object *registers = json_get(thread, "registers");
    int column = 0;

    if (!json_object_is_type(registers, json_type_object))
        return;
    terminal_print(terminal, STYLE_STRONG, "  Registers of thread %" PRId64,
                   json_get_number(thread, "tid"));
    json_object_object_foreach (registers, name, value) {
        const char *text =
            json_object_is_type(value, json_type_string) ? json_object_get_string(value) : "";
        if (!column || column + 12 + (int)strlen(text) > LINE_WIDTH) {
            terminal_newline(terminal);
            column = 0;
        }
        column += terminal_print(terminal, STYLE_FAINT, "  %9s ", name);
        column += terminal_print(terminal, STYLE_PLAIN, "%-18s", text);
    }
    terminal_newline(terminal);
}

static void write_group(const struct page *page, json_object *group)
{
    const struct terminal *terminal = page->terminal;
    json_object *first = json_object_array_get_idx(group, 0);

    terminal_newline(terminal);
    terminal_print(terminal, STYLE_STRONG, "%s", phrase_threads(group).text);
    if (json_get_flag(first, "crashed"))
        terminal_print(terminal, STYLE_ALARM, " (crashed)");
    terminal_newline(terminal);
    write_stack(page, first);
    if (page->options->all_registers)
        JSON_FOR_EACH (thread, group)
            write_registers(terminal, thread);
}

void report_write_text(const struct terminal *terminal, json_object *report,
                       const struct text_options *options)
{
    struct page page = {terminal, options,
                        json_get_text_or(json_get(report, "process"), "executable", ""),
                        json_get_number(json_get(report, "crash"), "handler_depth")};
    AUTO_JSON json_object *groups = report_group_threads(report);
    json_object *warnings = json_get(report, "warnings");

    write_heading(terminal, report);
    JSON_FOR_EACH (group, groups)
        if (!group_index || !options->first_thread_only)
            write_group(&page, group);
    if (json_count(warnings))
        terminal_newline(terminal);
    JSON_FOR_EACH (warning, warnings) {
        terminal_print(terminal, STYLE_CAUTION, "warning: ");
        terminal_print(terminal, STYLE_PLAIN, "%s", json_get_text_or(warning, "message", ""));
        terminal_newline(terminal);
    }
}
