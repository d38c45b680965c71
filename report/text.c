#include "report/text.h"

#include "report/excerpt.h"
#include "report/phrases.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

enum { MAX_NAME_COLUMN = 40, MAX_LISTED_THREADS = 8, LINE_WIDTH = 100 };

struct page {
    const struct terminal *terminal;
    const struct text_options *options;
    const char *executable;
};

static void write_heading(const struct terminal *terminal, json_object *report)
{
    json_object *process = json_get(report, "process"), *crash = json_get(report, "crash");
    const char *executable = json_get_text(process, "executable"),
               *signal = json_get_text(crash, "signal");
    const char *name =
        executable ? basename(executable) : json_get_text_or(process, "name", "The process");
    size_t thread_count = json_count(json_get(report, "threads"));

    if (signal)
        terminal_print(terminal, STYLE_ALARM, "%s crashed with %s", name, signal);
    else
        terminal_print(terminal, STYLE_STRONG, "%s had not crashed", name);
    if (json_get_text(crash, "code"))
        terminal_print(terminal, STYLE_PLAIN, " (%s)", json_get_text(crash, "code"));
    if (json_get_text(crash, "address"))
        terminal_print(terminal, STYLE_PLAIN, " at address %s", json_get_text(crash, "address"));
    terminal_newline(terminal);

    if (json_get_number(process, "pid"))
        terminal_print(terminal, STYLE_FAINT, "pid %" PRId64 ", ", json_get_number(process, "pid"));
    terminal_print(terminal, STYLE_FAINT, "%s, %zu thread%s: %s",
                   json_get_text_or(process, "arch", "?"), thread_count,
                   thread_count == 1 ? "" : "s",
                   json_get_text_or(process, "command_line", executable ? executable : name));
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
    terminal_print(terminal, STYLE_CAUTION, "%c", doubt ? '?' : ' ');
    terminal_print(terminal, STYLE_STRONG, "%-*s", name_column, phrase_function(frame));
    write_place(page, frame);
    if (json_get_flag(frame, "inlined"))
        terminal_print(terminal, STYLE_FAINT, "  (inlined)");
    if (doubt)
        terminal_print(terminal, STYLE_CAUTION, "  [%s]", doubt);
    terminal_newline(terminal);
}

static void write_fold(const struct terminal *terminal, json_object *fold)
{
    terminal_print(terminal, STYLE_CAUTION, "  ...  %" PRId64 " more frames",
                   json_get_number(fold, "folded"));
    if (json_get_number(fold, "cycle"))
        terminal_print(terminal, STYLE_CAUTION, ", in a cycle of %" PRId64,
                       json_get_number(fold, "cycle"));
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
    uint64_t number = 0;

    JSON_FOR_EACH (frame, frames) {
        const char *file = json_get_text(frame, "file");
        int64_t line = json_get_number(frame, "line");
        if (json_get(frame, "folded")) {
            write_fold(page->terminal, frame);
            number += (uint64_t)json_get_number(frame, "folded");
            continue;
        }
        write_frame(page, frame, (int64_t)number++, name_column);
        if (wants_excerpt && file && line > 0 && line < INT32_MAX)
            wants_excerpt = !excerpt_write(page->terminal, page->options->sources, file, line);
    }
    if (phrase_end(thread)) {
        terminal_print(page->terminal, STYLE_CAUTION, "  ...  %s", phrase_end(thread));
        terminal_newline(page->terminal);
    }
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
    size_t count = json_count(group);

    terminal_newline(terminal);
    if (count == 1)
        terminal_print(terminal, STYLE_STRONG, "Thread");
    else
        terminal_print(terminal, STYLE_STRONG, "%zu threads with the same stack:", count);
    for (size_t i = 0; i < MIN(count, MAX_LISTED_THREADS); i++)
        terminal_print(terminal, STYLE_STRONG, "%s %" PRId64, i ? "," : "",
                       json_get_number(json_object_array_get_idx(group, i), "tid"));
    if (count > MAX_LISTED_THREADS)
        terminal_print(terminal, STYLE_STRONG, " and %zu more", count - MAX_LISTED_THREADS);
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
                        json_get_text_or(json_get(report, "process"), "executable", "")};
    AUTO_JSON json_object *groups = report_group_threads(report);
    json_object *warnings = json_get(report, "warnings");

    write_heading(terminal, report);
    JSON_FOR_EACH (group, groups)
        write_group(&page, group);
    if (json_count(warnings))
        terminal_newline(terminal);
    JSON_FOR_EACH (warning, warnings) {
        terminal_print(terminal, STYLE_CAUTION, "warning: ");
        terminal_print(terminal, STYLE_PLAIN, "%s", json_get_text_or(warning, "message", ""));
        terminal_newline(terminal);
    }
}
