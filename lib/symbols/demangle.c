#include "lib/symbols/demangle.h"

#include "lib/base/cleanup.h"

#include <ctype.h>
#include <string.h>

/* libiberty.h must not declare basename again. */
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

enum { WITH_PARAMETERS = DMGL_ANSI | DMGL_PARAMS | DMGL_RET_DROP, BARE = DMGL_ANSI };

/* libiberty works on the stack, at about 72 bytes for each of the name's. Its own limit is 1,024,
 * which Boost's templates pass. */
enum { LONGEST_NAME = 4096 };

bool is_mangled(const char *name)
{
    return name[0] == '_' && (name[1] == 'Z' || name[1] == 'R');
}

/* The caller frees it. Rust comes first, since its older names are valid C++ ones too. */
static char *demangle(const char *name, int options)
{
    char *plain = strndup(name, strcspn(name, "@")), *text = NULL;

    if (plain && is_mangled(plain) && !(text = rust_demangle(plain, options)) &&
        strlen(plain) <= LONGEST_NAME)
        text = cplus_demangle_v3(plain, options | DMGL_NO_RECURSE_LIMIT);
    if (!text)
        return plain;
    free(plain);
    return text;
}

const char *readable_name(const char *name, struct arena *arena)
{
    if (!is_mangled(name) && !strchr(name, '@'))
        return name;
    char *text = demangle(name, WITH_PARAMETERS);
    return text && arena_defer(arena, free, text) ? text : name;
}

/* Mangling leaves identifiers as they are, but for operators and some of the standard library's. */
const char *name_key(const char *wanted, size_t *length)
{
    static const char abbreviated[] =
        "allocator basic_string basic_istream basic_ostream basic_iostream";
    const char *end = wanted + strcspn(wanted, "(<{"), *start = end;

    while (start > wanted && (isalnum((unsigned char)start[-1]) || start[-1] == '_'))
        start--;
    *length = (size_t)(end - start);
    if (strstr(wanted, "operator") || memmem(abbreviated, sizeof abbreviated, start, *length))
        *length = 0;
    return start;
}

bool name_matches(const char *symbol, const char *wanted)
{
    size_t length = strlen(wanted);

    if (strncmp(symbol, wanted, length) == 0 && (!symbol[length] || symbol[length] == '@'))
        return true;
    if (!is_mangled(symbol))
        return false;
    AUTO_FREE char *bare = demangle(symbol, BARE);
    AUTO_FREE char *full = demangle(symbol, WITH_PARAMETERS);
    return (bare && strcmp(bare, wanted) == 0) || (full && strcmp(full, wanted) == 0);
}
