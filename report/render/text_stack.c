#include "report/render/text_stack.h"

#include "report/render/abridge.h"
#include "report/render/excerpt_choice.h"
#include "report/render/phrases.h"
#include "report/render/stack_lines.h"
#include "report/render/text_variables.h"
#include "report/runtime_code.h"
#include "report/stacks.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

static const char INLINED[] = "  (inlined)", TAIL_CALL[] = "  (tail call)";

struct layout {
    const struct terminal *terminal;
    const char *executable;
    size_t width;
    size_t name_room, name_column;
};

struct stack_text {
    struct layout layout;
    struct excerpt_choice excerpts;
    size_t hides_from; /* the index from which a managed runtime's own frames are left out */
    bool is_go, has_hidden;
    struct table shown_objects;
};

static size_t name_column_of(json_object *thread, size_t room, size_t widest)
{
    char buffer[MAX_ABRIDGED_NAME];
    size_t column = 0;

    FOR_EACH_FRAME (frame, thread) {
        size_t length = strlen(abridge_name(phrase_function(&frame), room, buffer));
        if (length <= widest)
            column = MAX(column, length);
    }
    return column;
}

/* Returns how many characters were shown. */
static size_t write_place(const struct layout *layout, const struct frame *frame, size_t column)
{
    const struct terminal *terminal = layout->terminal;
    const char *file = frame->file, *module = frame->module;
    bool is_library = module && strcmp(module, layout->executable) != 0;
    size_t shown = 0;

    if (file) {
        /* With room for the longest line number and mark, a file is cut alike in all its frames. */
        size_t taken = column + strlen("  :9999") + strlen(frame->tail_call ? TAIL_CALL : INLINED) +
                       (is_library ? strlen("  in ") + strlen(basename(module)) : 0);
        const char *tail = abridge_path(file, layout->width - MIN(taken, layout->width));
        shown = terminal_print(terminal, STYLE_PATH, "  %s%s", tail == file ? "" : "...", tail);
        if (frame->line)
            shown += terminal_print(terminal, STYLE_PATH, ":%" PRId64, frame->line);
    }
    if (frame->runtime)
        shown += terminal_print(terminal, STYLE_FAINT, "  (%s)", frame->runtime);
    else if (!module)
        shown += terminal_print(terminal, STYLE_FAINT, "  %s", address_to_hex(frame->pc).text);
    else if (!file)
        shown += terminal_print(terminal, STYLE_FAINT, "  %s+%s", basename(module),
                                address_to_hex(frame_code_offset(frame)).text);
    else if (is_library)
        shown += terminal_print(terminal, STYLE_FAINT, "  in %s", basename(module));
    return shown;
}

static void write_frame(const struct layout *layout, const struct frame *frame, int64_t number)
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
    if (frame->inlined || frame->tail_call)
        column += terminal_print(terminal, STYLE_FAINT, "%s", frame->inlined ? INLINED : TAIL_CALL);
    if (doubt && column + strlen("  []") + strlen(doubt) > layout->width) {
        terminal_newline(terminal);
        terminal_print(terminal, STYLE_PLAIN, "%*s", (int)(margin + layout->name_column), "");
    }
    if (doubt)
        terminal_print(terminal, STYLE_CAUTION, "  [%s]", doubt);
    terminal_newline(terminal);
}

static void write_same_code(const struct layout *layout, const struct frame *frame)
{
    json_object *names = frame->inlined ? NULL : frame->same_code_as;
    char buffer[MAX_ABRIDGED_NAME];

    JSON_FOR_EACH (name, names) {
        terminal_print_line(layout->terminal, STYLE_CAUTION, "     or %s",
                            abridge_name(json_object_get_string(name), layout->name_room, buffer));
    }
}

static void write_frame_lines(void *context, const struct frame *frame, int64_t number)
{
    struct stack_text *text = context;
    bool is_go_library = text->is_go && frame->file && !frame_is_go_runtime(frame);

    if (frame->index >= text->hides_from && frame->internal && !frame->runtime && !is_go_library) {
        text->has_hidden = true;
        return;
    }
    write_frame(&text->layout, frame, number);
    write_same_code(&text->layout, frame);
    variables_write_text(text->layout.terminal, frame->variables, text->layout.width, number,
                         &text->shown_objects);
    excerpt_write_if_chosen(&text->excerpts, frame);
}

static void write_note(void *context, const char *note)
{
    const struct stack_text *text = context;

    terminal_print_line(text->layout.terminal, STYLE_CAUTION, "  ...  %s", note);
}

/* Go's frames are native ones, so only its runtime's tell such a stack. */
static bool is_go_stack(json_object *thread)
{
    bool has_go = false;

    FOR_EACH_FRAME (frame, thread) {
        if (frame.runtime)
            return false;
        has_go |= frame_is_go_runtime(&frame);
    }
    return has_go;
}

/* Those that lead from the program's frames to the crash are always shown. */
static size_t first_hidden_index(json_object *thread, bool is_go)
{
    FOR_EACH_FRAME (frame, thread)
        if (is_go ? !frame_is_runtime(&frame) : frame.runtime != NULL)
            return json_get_flag(thread, "crashed") ? frame.index : 0;
    return SIZE_MAX;
}

bool stack_write_text(const struct terminal *terminal, json_object *report, json_object *thread,
                      const struct text_options *options, struct excerpts *excerpts)
{
    size_t width = terminal_width(terminal), name_room = width * 2 / 5;
    struct layout layout = {terminal,
                            json_get_text_or(json_get(report, "process"), "executable", ""),
                            options->wide ? SIZE_MAX : width, options->wide ? SIZE_MAX : name_room};
    bool is_go = is_go_stack(thread);

    layout.name_column = name_column_of(thread, layout.name_room, name_room);
    struct stack_text text = {layout, excerpt_choice_start(excerpts, thread),
                              options->all_frames ? SIZE_MAX : first_hidden_index(thread, is_go),
                              is_go};
    stack_write_lines(
        thread, &(struct stack_writer){&text, write_frame_lines, write_note, options->all_frames});
    table_deinit(&text.shown_objects);
    return text.has_hidden;
}
