#include "report/render/excerpt.h"

#include <string.h>

enum { CONTEXT = 2, SHOWN_WIDTH = 160, TAB_WIDTH = 4 };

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

bool excerpt_write(const struct terminal *terminal, struct inquest_session *session,
                   json_object *report, const struct frame *frame)
{
    char lines[2 * CONTEXT + 1][SHOWN_WIDTH + TAB_WIDTH];
    long line = (long)frame->line;
    const char *unseen_name = name_to_find(frame);
    enum inquest_source_evidence evidence;
    int fd = open_source(session, report, frame, &evidence);
    AUTO_FILE FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
    long first = line > CONTEXT ? line - CONTEXT : 1, last = 0;

    for (; file && last < line + CONTEXT; last++) {
        char *text = lines[last < first ? 0 : last + 1 - first];
        if (!read_line(file, text))
            break;
        if (unseen_name && last < line && strstr(text, unseen_name))
            unseen_name = NULL;
    }
    if (last < line || unseen_name)
        return false;
    for (long number = first; number <= last; number++) {
        const char *text = lines[number - first];
        terminal_print_line(terminal, number == line ? STYLE_STRONG : STYLE_FAINT,
                            "      %c %5ld |%s%s", number == line ? '>' : ' ', number,
                            *text ? " " : "", text);
    }
    if (evidence == INQUEST_SOURCE_LINES)
        terminal_print_line(terminal, STYLE_CAUTION,
                            "      ~ this file may have been edited since the program was built");
    /* Copying a binary makes it newer than any edit, so age proves nothing. */
    if (evidence == INQUEST_SOURCE_LINES_AND_AGE)
        terminal_print_line(
            terminal, STYLE_FAINT,
            "      (the file as it is now, which may differ from what was compiled)");
    return true;
}
