#include "lib/triage/own_fatal/printed_text.h"

#include "lib/base/known_code.h"
#include "lib/triage/calls/call_format.h"
#include "lib/triage/calls/call_values.h"
#include "lib/unwind/locator/paths.h"

#include <ctype.h>

enum { MAX_CALLS = 3 };

/* printf() and puts() are left out: what goes to standard output is seldom a complaint. */
static const struct printer {
    const char *names[4];
    unsigned text; /* which argument */
    bool is_format;
} printers[] = {
    {{"fprintf", "_IO_fprintf", "__fprintf"}, 1, true},
    {{"__fprintf_chk", "___fprintf_chk"}, 2, true},
    {{"fputs", "_IO_fputs", "fputs_unlocked"}, 0},
    {{"fwrite", "_IO_fwrite", "fwrite_unlocked"}, 0}, /* which compilers make of the others */
    {{"perror"}, 0},
};

/* "%s:%d: %s", with its values lost, says nothing. */
static bool has_words(const char *text)
{
    for (const char *space = text; (space = strchr(space, ' ')); space++)
        if (isalpha((unsigned char)space[1]))
            return true;
    return false;
}

struct printed_text text_printed_before_abort(const struct triage *triage, size_t caller)
{
    struct code *code = &triage->unwinder->code;
    uint64_t calls[MAX_CALLS];
    size_t count = triage_earlier_calls(triage, caller, calls, MAX_CALLS);

    for (size_t i = 0; i < count; i++) {
        const struct instruction *call = code_at(code, calls[i]);
        const char *name = call ? symbol_at(triage, locator_call_target(code, call)) : NULL;
        struct call_arguments arguments = {triage, caller - 1, .earlier_call = calls[i]};
        bool has_gaps = false;

        if (function_is_among(name, WORDS("fflush", "_IO_fflush")))
            continue;
        for (const struct printer *each = printers; each < printers + LENGTH(printers); each++) {
            const char *text =
                function_is_among(name, each->names) ? call_literal(&arguments, each->text) : NULL;
            if (text && each->is_format)
                text = call_format(&arguments, each->text, &has_gaps);
            if (text && has_words(text))
                return (struct printed_text){text, arguments, each->text + 1};
        }
        break;
    }
    return (struct printed_text){0};
}
