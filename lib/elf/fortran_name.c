#include "lib/elf/fortran_name.h"

#include "lib/base/text.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

/* Both compilers put names in lower case, and so can part them with capitals. */
static const char NAME_LETTERS[] = "abcdefghijklmnopqrstuvwxyz0123456789_$";

static bool write_name(const char *module, size_t length, const char *procedure, char *text,
                       size_t size)
{
    return (size_t)snprintf(text, size, "%.*s%s%s", (int)length, module, length ? "::" : "",
                            procedure) < size;
}

/* __MODULE_MOD_PROCEDURE, with ".SUBMODULE" after the module's name if there is one. */
static bool demangle_gfortran(const char *module, char *text, size_t size)
{
    size_t length = strspn(module, NAME_LETTERS);
    const char *mark = module + length;

    if (*mark == '.')
        mark += 1 + strspn(mark + 1, NAME_LETTERS);
    else
        length--;
    return islower((unsigned char)*module) && text_starts_with(mark - 1, "_MOD_") && mark[4] &&
           write_name(module, length, mark + 4, text, size);
}

/* After _Q come M and a module, S and a submodule, F and a host procedure, then P and the name. */
static bool demangle_flang(const char *at, char *text, size_t size)
{
    const char *module = "";

    if (text_starts_with(at, "Qmain") && strchr(".", at[5]))
        return (size_t)snprintf(text, size, "MAIN__%s", at + 5) < size;
    for (; *at && strchr("MSF", *at); at += 1 + strspn(at + 1, NAME_LETTERS))
        module = *at == 'M' ? at + 1 : *at == 'F' ? "" : module;
    return *at == 'P' && islower((unsigned char)at[1]) &&
           strchr(".", at[1 + strspn(at + 1, NAME_LETTERS)]) &&
           write_name(module, strspn(module, NAME_LETTERS), at + 1, text, size);
}

bool fortran_demangle(const char *symbol, char *text, size_t size)
{
    return symbol[0] == '_' &&
           (symbol[1] == '_' ? demangle_gfortran(symbol + 2, text, size)
                             : symbol[1] == 'Q' && demangle_flang(symbol + 2, text, size));
}
