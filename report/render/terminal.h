/* Text for a terminal. Whatever comes from a core goes through here, so that it cannot act as a
 * control sequence.
 */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum style { STYLE_PLAIN, STYLE_STRONG, STYLE_FAINT, STYLE_ALARM, STYLE_CAUTION, STYLE_PATH };

struct terminal {
    FILE *out;
    bool colour;
    unsigned short columns; /* 0 if it is no terminal */
    bool is_actions_log;    /* of GitHub Actions, which obeys some plain text */
};

bool is_under_github_actions(void);

/* With colour only on a terminal, and not under NO_COLOR. */
struct terminal terminal_for(FILE *out);

/* What to lay lines out for. A narrow terminal wraps them, which loses less than cutting would. */
size_t terminal_width(const struct terminal *terminal);

/* Control characters, invalid bytes and those that reorder text are shown as escapes; so a line is
 * ended with terminal_newline(). Returns how many characters were shown. */
int terminal_print(const struct terminal *terminal, enum style style, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

int terminal_write(const struct terminal *terminal, enum style style, const char *text,
                   size_t size);
int terminal_vprint(const struct terminal *terminal, enum style style, const char *format,
                    va_list arguments) __attribute__((format(printf, 3, 0)));
static inline void terminal_newline(const struct terminal *terminal)
{
    fputc('\n', terminal->out);
}

#define terminal_print_line(terminal, ...) \
    (terminal_print(terminal, __VA_ARGS__), terminal_newline(terminal))

/* Those that reorder text count too. */
bool is_control_character(uint32_t character);
