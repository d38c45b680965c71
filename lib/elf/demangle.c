#include "lib/elf/demangle.h"

#include "lib/base/cleanup.h"
#include "lib/base/text.h"
#include "lib/elf/fortran_name.h"

#include <ctype.h>
#include <inttypes.h>
#include <setjmp.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <xxhash.h>

/* libiberty.h must not declare basename again. */
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

enum { WITH_PARAMETERS = DMGL_ANSI | DMGL_PARAMS | DMGL_RET_DROP, BARE = DMGL_ANSI };

/* libiberty works on the stack, at about 72 bytes for each of the name's. Its own limit is 1,024,
 * which Boost's templates pass. */
enum { LONGEST_MANGLED_NAME = 4096 };
enum { LONGEST_NAME = 32 << 10, LONGEST_HEAD = 100 };
enum { LONGEST_FORTRAN_NAME = 512, MAX_D_TYPE_REFERENCES = 24 };

struct demangled {
    char text[LONGEST_NAME + 1];
    size_t length;
    bool is_cut;
    jmp_buf full;
};

static bool is_d(const char *name)
{
    return name[0] == '_' && name[1] == 'D' &&
           (isdigit((unsigned char)name[2]) || symbol_is_variant(name, "_Dmain"));
}

bool is_mangled(const char *name)
{
    char text[LONGEST_FORTRAN_NAME];

    return name[0] == '_' && (name[1] == 'Z' || name[1] == 'R' || is_d(name) ||
                              fortran_demangle(name, text, sizeof text));
}

/* A symbol can refer back to its own parts, and so double in length with every few bytes. Leaving
 * by a jump is the only way to stop the demanglers, and is safe since they work on the stack. */
static void append(const char *piece, size_t length, void *context)
{
    struct demangled *out = context;
    size_t taken = MIN(length, LONGEST_NAME - out->length);

    memcpy(out->text + out->length, piece, taken);
    out->text[out->length += taken] = '\0';
    if (taken < length)
        longjmp(out->full, 1);
}

/* Spends one from `budget` for each part that is printed, and stops when it is gone. */
static bool is_tree_within(const struct demangle_component *part, long *budget)
{
    /* Later kinds differ from one libiberty to the next. */
    if (!part || part->type > DEMANGLE_COMPONENT_THROW_SPEC)
        return true;
    switch (part->type) {
    case DEMANGLE_COMPONENT_NAME:
    case DEMANGLE_COMPONENT_TEMPLATE_PARAM:
    case DEMANGLE_COMPONENT_FUNCTION_PARAM:
    case DEMANGLE_COMPONENT_CTOR:
    case DEMANGLE_COMPONENT_DTOR:
    case DEMANGLE_COMPONENT_SUB_STD:
    case DEMANGLE_COMPONENT_BUILTIN_TYPE:
    case DEMANGLE_COMPONENT_FIXED_TYPE:
    case DEMANGLE_COMPONENT_OPERATOR:
    case DEMANGLE_COMPONENT_EXTENDED_OPERATOR:
    case DEMANGLE_COMPONENT_CHARACTER:
    case DEMANGLE_COMPONENT_NUMBER:
    case DEMANGLE_COMPONENT_LAMBDA:
    case DEMANGLE_COMPONENT_DEFAULT_ARG:
    case DEMANGLE_COMPONENT_UNNAMED_TYPE:
        return true;
    default:
        return --*budget > 0 && is_tree_within(part->u.s_binary.left, budget) &&
               is_tree_within(part->u.s_binary.right, budget);
    }
}

/* To expand a parameter pack, the C++ demangler first searches the whole pattern, and prints
 * nothing meanwhile. So such a name is measured beforehand. */
static bool has_endless_pack(const char *mangled, int options)
{
    AUTO_FREE void *memory = NULL;
    long budget = 16L * LONGEST_NAME;

    return (strstr(mangled, "Dp") || strstr(mangled, "sp") || strstr(mangled, "sZ")) &&
           !is_tree_within(cplus_demangle_v3_components(mangled, options, &memory), &budget);
}

/* Q and a distance in base 26 refer back to an earlier part. If that is a type, it may hold such
 * references itself. */
static size_t count_d_type_references(const char *mangled)
{
    size_t count = 0;

    for (const char *mark = mangled; (mark = strchr(mark, 'Q')); mark++) {
        const char *digit = mark + 1;
        size_t distance = 0;
        for (; isupper((unsigned char)*digit); digit++)
            distance = 26 * distance + (size_t)(*digit - 'A');
        distance = 26 * distance + (size_t)(*digit - 'a');
        count += islower((unsigned char)*digit) && distance <= (size_t)(mark - mangled) &&
                 !isdigit((unsigned char)*(mark - distance));
    }
    return count;
}

/* D's demangler cannot be stopped, so it is not given a name that could grow without end. */
static bool demangle_d(const char *mangled, int options, struct demangled *out)
{
    AUTO_FREE char *stem = strndup(mangled, strcspn(mangled, "."));
    AUTO_FREE char *text = stem && strlen(stem) <= LONGEST_MANGLED_NAME &&
                                   count_d_type_references(stem) <= MAX_D_TYPE_REFERENCES
                               ? dlang_demangle(stem, options)
                               : NULL;
    const char *suffix = strchrnul(mangled, '.');

    if (!text)
        return false;
    const char *parameters = options == BARE ? strrchr(text, '(') : NULL;
    out->length = (size_t)snprintf(out->text, sizeof out->text, "%.*s%s",
                                   (int)(parameters ? (size_t)(parameters - text) : strlen(text)),
                                   text, suffix);
    out->is_cut = out->length > LONGEST_NAME;
    out->length = MIN(out->length, LONGEST_NAME);
    return true;
}

/* Rust comes first, since its older names are valid C++ ones too. */
static bool run_demanglers(const char *mangled, int options, struct demangled *out)
{
    out->is_cut = true;
    if (setjmp(out->full))
        return true;
    out->text[out->length = 0] = '\0';
    bool is_done = rust_demangle_callback(mangled, options, append, out);
    if (!is_done && strlen(mangled) <= LONGEST_MANGLED_NAME) {
        out->text[out->length = 0] = '\0';
        if (has_endless_pack(mangled, options | DMGL_NO_RECURSE_LIMIT))
            return true;
        is_done = cplus_demangle_v3_callback(mangled, options | DMGL_NO_RECURSE_LIMIT, append, out);
    }
    out->is_cut = false;
    return is_done;
}

/* What cannot be demangled comes out as it is, less its version. */
static void demangle(const char *name, int options, struct demangled *out)
{
    size_t length = strcspn(name, "@");
    AUTO_FREE char *plain =
        is_mangled(name) && length <= LONGEST_NAME ? strndup(name, length) : NULL;

    out->is_cut = false;
    if (plain && (fortran_demangle(plain, out->text, sizeof out->text) ||
                  (is_d(plain) ? demangle_d : run_demanglers)(plain, options, out)))
        return;
    /* libiberty refuses a suffix with capitals, such as a hash in hex, or with two dots in a row.
     */
    char *suffix = plain ? strstr(plain, ".llvm.") ?: strchr(plain, '.') : NULL;
    if (suffix) {
        *suffix = '\0';
        if (run_demanglers(plain, options, out))
            return;
    }
    out->is_cut = length > LONGEST_NAME;
    out->length = MIN(length, LONGEST_NAME);
    *(char *)mempcpy(out->text, name, out->length) = '\0';
}

/* The hash stands outside any brackets, where it counts toward the signature. */
static const char *cut_name(const char *start, const char *whole, struct arena *arena)
{
    int head = (int)MIN(strcspn(start, "<([{"), LONGEST_HEAD);

    return arena_format(arena, "%.*s#%016" PRIx64 " [cut: over the limit of %d bytes]", head, start,
                        XXH3_64bits(whole, strlen(whole)), LONGEST_NAME);
}

const char *bounded_name(const char *name, struct arena *arena)
{
    return name && strnlen(name, LONGEST_NAME + 1) > LONGEST_NAME ? cut_name(name, name, arena)
                                                                  : name;
}

const char *readable_name(const char *name, struct arena *arena)
{
    struct demangled out;
    const char *text;

    if (is_mangled(name) || strchr(name, '@')) {
        demangle(name, WITH_PARAMETERS, &out);
        bool is_cut = out.is_cut;
        if (is_cut)
            demangle(name, BARE, &out);
        text = is_cut ? cut_name(out.text, name, arena) : arena_string(arena, out.text);
    } else {
        text = bounded_name(name, arena);
    }
    return text ? text : name;
}

/* Mangling leaves identifiers as they are, but for operators and some of the standard library's. */
const char *name_key(const char *wanted, size_t *length)
{
    static const char abbreviated[] =
        "allocator basic_string basic_istream basic_ostream basic_iostream";
    const char *end = wanted + strcspn(wanted, "(<{"), *start = end;

    while (start > wanted && is_identifier_character(start[-1]))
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
    struct demangled out;
    demangle(symbol, BARE, &out);
    if (strcmp(out.text, wanted) != 0)
        demangle(symbol, WITH_PARAMETERS, &out);
    return strcmp(out.text, wanted) == 0;
}

bool symbol_is_variant(const char *symbol, const char *original)
{
    size_t length = strlen(original);
    return strncmp(symbol, original, length) == 0 && strchr(".@", symbol[length]);
}

bool symbol_is_dotted_form(const char *symbol, const char *name)
{
    size_t length = strlen(symbol), extra = length - strlen(name);

    return extra && extra < length && symbol[extra - 1] == '.' && strcmp(symbol + extra, name) == 0;
}
