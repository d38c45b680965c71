#include "report/render/excerpt.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

enum { SHOWN_WIDTH = 160, TAB_WIDTH = 4, MAX_LINES = MAX_LINES_ABOVE + 1 + MAX_LINES_BELOW };

/* Lines `first` to `last` of a file. */
struct window {
    char text[MAX_LINES][SHOWN_WIDTH + TAB_WIDTH];
    int64_t first, last;
};

/* Keeps the start of a line, with tabs as spaces. False at the end of the file. */
static bool read_line(FILE *file, char text[SHOWN_WIDTH + TAB_WIDTH])
{
    size_t length = 0;
    int character = getc_unlocked(file);

    if (character == EOF)
        return false;
    for (; character != EOF && character != '\n'; character = getc_unlocked(file))
        if (length < SHOWN_WIDTH && character != '\r')
            do
                text[length++] = (char)(character == '\t' ? ' ' : character);
            while (character == '\t' && length % TAB_WIDTH);
    text[length] = '\0';
    return true;
}

/* A managed runtime records no checksum, and perhaps no folder. So a file counts only if it has the
 * function's name by that line. NULL if no name need be found, as for the top level of a script. */
static const char *name_to_find(const struct frame *frame)
{
    const char *name = frame->function ?: "<", *dot = strrchr(name, '.');

    name = dot ? dot + 1 : name;
    return !frame->runtime || (*name == '<' && *frame->file == '/') ? NULL : name;
}

static int open_source(struct inquest_session *session, json_object *report,
                       const struct frame *frame, enum inquest_source_evidence *evidence)
{
    struct inquest_place place = frame_place(frame, frame_module(frame, report));

    *evidence = INQUEST_SOURCE_LINES_AND_AGE;
    if (frame->runtime)
        return inquest_open_source(session, frame->file);
    return place.path ? inquest_open_compiled_source(session, &place, frame->file,
                                                     (unsigned)frame->line, evidence)
                      : -1;
}

static const char *line_text(const struct window *window, int64_t number)
{
    return window->text[number - window->first];
}

/* False if the file is too short, or lacks the name that it must have. */
static bool read_window(FILE *file, const struct frame *frame, struct window *window)
{
    const char *unseen_name = name_to_find(frame);
    int64_t count = 0;

    for (; count < window->last; count++) {
        char *text = window->text[MAX(count + 1 - window->first, 0)];
        if (!read_line(file, text))
            break;
        if (unseen_name && count < frame->line && strstr(text, unseen_name))
            unseen_name = NULL;
    }
    window->last = count;
    return count >= frame->line && !unseen_name;
}

static size_t indentation(const char *text)
{
    return strspn(text, " ");
}

static bool is_blank(const char *text)
{
    return !text[indentation(text)];
}

static bool is_in_word(char character)
{
    return isalnum((unsigned char)character) || character == '_';
}

/* Does the line have a word of the function's name, and then its parameters? Scopes and the types
 * of parameters are in the name too, but no bracket follows those. */
static bool names_function(const char *text, const char *function)
{
    for (const char *open = text; (open = strpbrk(open, "(<")); open++) {
        const char *end = open - (open > text && open[-1] == ' '), *start = end;
        while (start > text && is_in_word(start[-1]))
            start--;
        size_t length = (size_t)(end - start), size = strlen(function);
        for (const char *at = function;
             length && (at = memmem(at, size - (size_t)(at - function), start, length)); at++)
            if ((at == function || !is_in_word(at[-1])) && strchr("(<", at[length]))
                return true;
    }
    return false;
}

/* Where the function starts, as far as its name and the indentation show; or 0. A call of itself
 * does not count, since only a declaration has all that follows it indented further. */
static int64_t find_declaration(const struct window *window, const struct frame *frame)
{
    size_t least = SIZE_MAX;

    for (int64_t number = frame->line; frame->function && number >= window->first; number--) {
        const char *text = line_text(window, number);
        size_t depth = indentation(text);
        if (is_blank(text) || strchr("#{", text[depth]))
            continue;
        if ((!depth || (number < frame->line && depth < least)) &&
            names_function(text, frame->function) && text[strlen(text) - 1] != ';')
            return number;
        least = MIN(least, depth);
    }
    return 0;
}

static bool closes_function(const char *text, size_t depth)
{
    return indentation(text) <= depth && text[indentation(text)] == '}';
}

/* Leaves out the neighbouring functions, and blank lines at both ends. */
static struct shown_lines choose_lines(const struct window *window, const struct frame *frame)
{
    int64_t declaration = find_declaration(window, frame);
    size_t depth = declaration ? indentation(line_text(window, declaration)) : 0;
    struct shown_lines lines = {frame->file, declaration ?: window->first, frame->line};

    while (lines.last < window->last && !closes_function(line_text(window, lines.last), depth))
        lines.last++;
    while (lines.first < frame->line && is_blank(line_text(window, lines.first)))
        lines.first++;
    while (lines.last > frame->line && is_blank(line_text(window, lines.last)))
        lines.last--;
    return lines;
}

bool excerpts_have(const struct excerpts *excerpts, const struct frame *frame)
{
    for (const struct shown_lines *lines = excerpts->shown;
         lines < excerpts->shown + excerpts->count; lines++)
        if (frame->line >= lines->first && frame->line <= lines->last &&
            strcmp(lines->file, frame->file) == 0)
            return true;
    return false;
}

unsigned excerpt_write(struct excerpts *excerpts, const struct frame *frame, unsigned above,
                       unsigned below)
{
    const struct terminal *terminal = excerpts->terminal;
    enum inquest_source_evidence evidence;

    if (!excerpts->session || excerpts->count == MAX_EXCERPTS || !frame->file || frame->line <= 0 ||
        frame->line >= INT32_MAX - MAX_LINES_BELOW)
        return 0;
    int fd = open_source(excerpts->session, excerpts->report, frame, &evidence);
    AUTO_FILE FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
    struct window window;

    window.first = MAX(frame->line - MIN(above, MAX_LINES_ABOVE), 1);
    window.last = frame->line + MIN(below, MAX_LINES_BELOW);
    if (!file || !read_window(file, frame, &window))
        return 0;
    struct shown_lines lines = excerpts->shown[excerpts->count++] = choose_lines(&window, frame);
    for (int64_t number = lines.first; number <= lines.last; number++) {
        const char *text = line_text(&window, number);
        terminal_print_line(terminal, number == frame->line ? STYLE_STRONG : STYLE_FAINT,
                            "      %c %5" PRId64 " |%s%s", number == frame->line ? '>' : ' ',
                            number, *text ? " " : "", text);
    }
    if (evidence == INQUEST_SOURCE_LINES)
        terminal_print_line(terminal, STYLE_CAUTION,
                            "      ~ this file may have been edited since the program was built");
    /* Copying a binary makes it newer than any edit, so age proves nothing. */
    excerpts->has_unproven |= evidence == INQUEST_SOURCE_LINES_AND_AGE;
    return (unsigned)(lines.last - lines.first + 1);
}
