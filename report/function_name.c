#include "report/function_name.h"

#include "report/name_scanner.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <xxhash.h>

struct name_writer {
    char *start, *at, *end;
    uint64_t overflow; /* a hash of what did not fit */
};

static void put(struct name_writer *out, const char *text, size_t length)
{
    for (; length && out->at < out->end; length--)
        *out->at++ = *text++;
    if (length)
        out->overflow = XXH3_64bits_withSeed(text, length, out->overflow);
}

/* Past the bracket that `text` is at, and all within it. */
static const char *skip_brackets(const char *text)
{
    const char *end = name_list_end(text, text, BRACKETS_ALL);
    return end ? end + 1 : text + strlen(text);
}

static bool at_part_start(const struct name_writer *out)
{
    return out->at == out->start || out->at[-1] == ':';
}

static bool is_clone_suffix(const char *text)
{
    static const char *const suffixes[] = {".cold",       ".isra.",      ".part.",
                                           ".constprop.", ".lto_priv.",  ".llvm.",
                                           ".__uniq.",    ".localalias", ".specialized."};

    for (size_t i = 0; i < sizeof suffixes / sizeof *suffixes; i++)
        if (name_has_at(text, suffixes[i]))
            return true;
    return false;
}

/* Returns what is left of the name. */
static const char *take_piece(const char *name, struct name_writer *out)
{
    if (at_part_start(out) && name_has_at(name, "operator") && !isalnum((unsigned char)name[8]) &&
        name[8] != '_') {
        size_t length = 8 + (name_has_at(name + 8, "()") || name_has_at(name + 8, "[]")
                                 ? 2
                                 : strspn(name + 8, "<>=!+-*/%&|^~,"));
        put(out, name, length);
        return name + length;
    }
    if (at_part_start(out) &&
        (*name == '{' || name_has_at(name, "$_") || name_has_at(name, "<lambda"))) {
        put(out, "{}", 2);
        return *name == '$' ? name + 2 + strspn(name + 2, "0123456789") : skip_brackets(name);
    }
    /* Rust's "<Type as Trait>::method" */
    if (out->at == out->start && *name == '<')
        return name + 1;
    if (strchr("<([", *name))
        return skip_brackets(name);
    if (name_has_at(name, " const") || name_has_at(name, " volatile"))
        return name + 1 + strcspn(name + 1, " :");
    if (name_has_at(name, "::")) {
        put(out, name, at_part_start(out) ? 0 : 2);
        return name + 2;
    }
    put(out, name, !strchr("> &", *name));
    return name + 1;
}

void plain_name(const char *name, char plain[MAX_PLAIN_NAME])
{
    struct name_writer out = {plain, plain, plain + MAX_PLAIN_NAME - 1};

    while (*name && !is_clone_suffix(name))
        if (name_has_at(name, " as ")) {
            put(&out, name, 4);
            name += 4;
        } else {
            name = take_piece(name, &out);
        }
    while (out.at > out.start && out.at[-1] == ':')
        out.at--;
    *out.at = '\0';
    /* Names that differ only far into them must still differ. */
    if (out.overflow) {
        enum { MARK_SIZE = 18 };
        char *mark = plain + MAX_PLAIN_NAME - MARK_SIZE;
        snprintf(mark, MARK_SIZE, "#%016" PRIx64,
                 XXH3_64bits_withSeed(plain, strlen(plain), out.overflow));
    }
}
