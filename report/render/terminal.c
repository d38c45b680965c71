#include "report/render/terminal.h"

#include "lib/base/cleanup.h"

#include <stdarg.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>
#include <unistr.h>

enum { LEAST_WIDTH = 100, USUAL_WIDTH = 120 };

bool is_under_github_actions(void)
{
    return strcmp(getenv("GITHUB_ACTIONS") ?: "", "true") == 0;
}

struct terminal terminal_for(FILE *out)
{
    const char *no_colour = getenv("NO_COLOR"), *kind = getenv("TERM");
    struct winsize size = {0};
    bool is_terminal = ioctl(fileno(out), TIOCGWINSZ, &size) == 0;

    return (struct terminal){
        out, is_terminal && !(no_colour && *no_colour) && !(kind && strcmp(kind, "dumb") == 0),
        size.ws_col, is_under_github_actions() && fileno(out) <= STDERR_FILENO};
}

size_t terminal_width(const struct terminal *terminal)
{
    return terminal->columns ? MAX(terminal->columns, LEAST_WIDTH) : USUAL_WIDTH;
}

bool is_control_character(uint32_t character)
{
    return character < 0x20 || (character >= 0x7f && character < 0xa0) ||
           (character >= 0x2028 && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

/* The runner obeys "##[" anywhere, and "::" after the blanks that start a line. Some of those are
 * not in ASCII. */
static bool starts_workflow_command(const uint8_t *start, const uint8_t *at, const uint8_t *end)
{
    if (end - at >= 3 && memcmp(at, "##[", 3) == 0)
        return true;
    return end - at >= 2 && memcmp(at, "::", 2) == 0 &&
           (at == start || at[-1] == ' ' || at[-1] >= 0x80);
}

static int write_escaped(const struct terminal *terminal, const uint8_t *text, size_t size)
{
    const uint8_t *start = text, *end = text + size, *unwritten = text;
    FILE *out = terminal->out;
    int shown = 0;

    while (text < end) {
        ucs4_t character = *text;
        int used = character < 0x80 ? 1 : u8_mbtoucr(&character, text, (size_t)(end - text));
        if (used > 0 && !is_control_character(character) &&
            !(terminal->is_actions_log && starts_workflow_command(start, text, end))) {
            text += used;
            shown++;
            continue;
        }
        fwrite_unlocked(unwritten, 1, (size_t)(text - unwritten), out);
        shown += fprintf(out, "\\x%02x", *text);
        unwritten = ++text;
    }
    fwrite_unlocked(unwritten, 1, (size_t)(text - unwritten), out);
    return shown;
}

int terminal_write(const struct terminal *terminal, enum style style, const char *text, size_t size)
{
    static const char *const codes[] = {[STYLE_STRONG] = "1",
                                        [STYLE_FAINT] = "2",
                                        [STYLE_ALARM] = "1;31",
                                        [STYLE_CAUTION] = "33",
                                        [STYLE_PATH] = "36"};
    bool styled = terminal->colour && style != STYLE_PLAIN;

    if (styled)
        fprintf(terminal->out, "\033[%sm", codes[style]);
    int shown = write_escaped(terminal, (const uint8_t *)text, size);
    if (styled)
        fputs("\033[m", terminal->out);
    return shown;
}

int terminal_vprint(const struct terminal *terminal, enum style style, const char *format,
                    va_list arguments)
{
    char *text;
    int length = vasprintf(&text, format, arguments);

    if (length < 0)
        return 0;
    int shown = terminal_write(terminal, style, text, (size_t)length);
    free(text);
    return shown;
}

int terminal_print(const struct terminal *terminal, enum style style, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    int shown = terminal_vprint(terminal, style, format, arguments);
    va_end(arguments);
    return shown;
}
