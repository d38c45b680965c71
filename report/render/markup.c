#include "report/render/markup.h"

#include "report/render/terminal.h"

#include <stdarg.h>
#include <string.h>
#include <unistr.h>

static void write_escaped(FILE *out, const uint8_t *text)
{
    ucs4_t character;

    for (size_t left = text ? u8_strlen(text) : 0, used; left; text += used, left -= used) {
        used = (size_t)u8_mbtouc(&character, text, left);
        if (character < 0x80 && strchr("<>&\"'", (int)character))
            fprintf(out, "&#%u;", character);
        /* XML cannot hold these even as references. U+FFFD may stand for invalid bytes. */
        else if ((is_control_character(character) && character != '\n' && character != '\t') ||
                 (character >= 0xfffd && character <= 0xffff))
            fputs("&#xfffd;", out);
        else
            fwrite_unlocked(text, 1, used, out);
    }
}

void markup(FILE *out, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    for (const char *mark; *(mark = strchrnul(format, '%'));
         format = mark + (mark[1] == 'l' ? 3 : 2)) {
        fwrite(format, 1, (size_t)(mark - format), out);
        if (mark[1] == 's')
            write_escaped(out, va_arg(arguments, const uint8_t *));
        else if (mark[1] == 'l')
            fprintf(out, "%ld", va_arg(arguments, long));
        else
            fputc('%', out);
    }
    fputs(format, out);
    va_end(arguments);
}
