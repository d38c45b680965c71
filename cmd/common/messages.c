#include "cmd/common/messages.h"

#include "cmd/common/progress.h"
#include "report/render/terminal.h"

void complain(const char *format, ...)
{
    struct terminal terminal = {stderr, false};
    va_list arguments;

    progress_clear();
    fputs("inquest: ", stderr);
    va_start(arguments, format);
    terminal_vprint(&terminal, STYLE_PLAIN, format, arguments);
    va_end(arguments);
    terminal_newline(&terminal);
}
