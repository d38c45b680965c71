#include "report/render/text_stack.h"

#include "report/frame_kind.h"
#include "report/render/abridge.h"
#include "report/render/excerpt.h"
#include "report/render/phrases.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

static const char INLINED[] = "  (inlined)";

struct layout {
    const struct terminal *terminal;
    const char *executable;
    size_t width;
    size_t name_room, name_column;
};

static size_t name_column_of(json_object *frames, size_t room, size_t widest)
{
    char buffer[MAX_ABRIDGED_NAME];
    size_t column = 0;

    JSON_FOR_EACH (frame, frames) {
        size_t length = strlen(abridge_name(phrase_function(frame), room, buffer));
        if (length <= widest)
            column = MAX(column, length);
    }
    return column;
}

/* Returns how many characters were shown. */
static size_t write_place(const struct layout *layout, json_object *frame, size_t column)
{
    const struct terminal *terminal = layout->terminal;
    const char *file = json_get_text(frame, "file"), *module = json_get_text(frame, "module");
    bool is_library = module && strcmp(module, layout->executable) != 0;
    size_t shown = 0;

    if (file) {
        /* With room for the longest line number and mark, a file is cut alike in all its frames. */
        size_t taken = column + strlen("  :9999") + strlen(INLINED) +
                       (is_library ? strlen("  in ") + strlen(basename(module)) : 0);
        const char *tail = abridge_path(file, layout->width - MIN(taken, layout->width));
        shown = terminal_print(terminal, STYLE_PATH, "  %s%s:%" PRId64, tail == file ? "" : "...",
                               tail, json_get_number(frame, "line"));
    }
    if (!module)
        shown += terminal_print(terminal, STYLE_FAINT, "  %s", json_get_text_or(frame, "pc", ""));
    else if (!file)
        shown += terminal_print(terminal, STYLE_FAINT, "  %s+%s", basename(module),
                                json_get_text_or(frame, "offset", ""));
    else if (is_library)
        shown += terminal_print(terminal, STYLE_FAINT, "  in %s", basename(module));
    return shown;
}

static void write_frame(const struct layout *layout, json_object *frame, int64_t number)
{
    const struct terminal *terminal = layout->terminal;
    char buffer[MAX_ABRIDGED_NAME];
    const char *doubt = phrase_doubt(frame),
               *name = abridge_name(phrase_function(frame), layout->name_room, buffer);
    size_t margin = terminal_print(terminal, STYLE_FAINT, "  #%-3" PRId64, number);

    margin += terminal_print(terminal, STYLE_CAUTION, "%c", doubt ? '~' : ' ');
    size_t column = margin + terminal_print(terminal, doubt ? STYLE_CAUTION : STYLE_STRONG, "%-*s",
                                            (int)layout->name_column, name);
    column += write_place(layout, frame, column);
    if (json_get_flag(frame, "inlined"))
        column += terminal_print(terminal, STYLE_FAINT, "%s", INLINED);
    if (doubt && column + strlen("  []") + strlen(doubt) > layout->width) {
        terminal_newline(terminal);
        terminal_print(terminal, STYLE_PLAIN, "%*s", (int)(margin + layout->name_column), "");
    }
    if (doubt)
        terminal_print(terminal, STYLE_CAUTION, "  [%s]", doubt);
    terminal_newline(terminal);
}

static void write_rivals(const struct layout *layout, json_object *frame)
{
    json_object *rivals = json_get_flag(frame, "inlined") ? NULL : json_get(frame, "same_code_as");
    char buffer[MAX_ABRIDGED_NAME];

    JSON_FOR_EACH (rival, rivals) {
        terminal_print(layout->terminal, STYLE_CAUTION, "     or %s",
                       abridge_name(json_object_get_string(rival), layout->name_room, buffer));
        terminal_newline(layout->terminal);
    }
}

static void write_note(const struct terminal *terminal, const char *note)
{
    terminal_print(terminal, STYLE_CAUTION, "  ...  %s", note);
    terminal_newline(terminal);
}

void stack_write_text(const struct terminal *terminal, json_object *report, json_object *thread,
                      const struct text_options *options)
{
    json_object *frames = json_get(thread, "frames");
    size_t width = terminal_width(terminal), name_room = width * 2 / 5;
    struct layout layout = {terminal,
                            json_get_text_or(json_get(report, "process"), "executable", ""),
                            options->wide ? SIZE_MAX : width, options->wide ? SIZE_MAX : name_room};
    bool wants_excerpt = json_get_flag(thread, "crashed") && options->sources;
    int64_t handlers = json_get_number(json_get(report, "crash"), "handler_depth");
    uint64_t number = 0;

    layout.name_column = name_column_of(frames, layout.name_room, name_room);
    JSON_FOR_EACH (frame, frames) {
        const char *file = json_get_text(frame, "file");
        int64_t line = json_get_number(frame, "line");
        if (json_get(frame, "folded")) {
            write_note(terminal, phrase_fold(frame).text);
            number += (uint64_t)json_get_number(frame, "folded");
            continue;
        }
        write_frame(&layout, frame, (int64_t)number++);
        write_rivals(&layout, frame);
        /* The source shown is the program's own, where the first fault struck. */
        handlers -= handlers > 0 && json_get_flag(frame, "signal_trampoline");
        if (wants_excerpt && handlers <= 0 && file && line > 0 && line < INT32_MAX &&
            !frame_is_runtime(frame))
            wants_excerpt = !excerpt_write(terminal, options->sources, report, frame);
    }
    if (phrase_end(thread))
        write_note(terminal, phrase_end(thread));
}
