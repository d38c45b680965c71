#include "report/function_name.h"

#include "lib/base/array.h"
#include "lib/base/cleanup.h"
#include "report/name_scanner.h"
#include "report/name_suffix.h"

#include <ctype.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <xxhash.h>

#define DIGITS "0123456789"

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

static void put_text(struct name_writer *out, const char *text)
{
    put(out, text, strlen(text));
}

static bool is_in_word(char character)
{
    return isalnum((unsigned char)character) || character == '_' || character == '$' ||
           !isascii(character);
}

static size_t word_length(const char *text)
{
    size_t length = 0;

    while (is_in_word(text[length]))
        length++;
    return length;
}

static bool has_word_at(const char *at, const char *word)
{
    return name_has_at(at, word) && !is_in_word(at[strlen(word)]);
}

/* Past the bracket that `text` is at, and all within it. */
static const char *skip_brackets(const char *text)
{
    const char *end = name_list_end(text, text);
    return end ? end + 1 : text + strlen(text);
}

static const char *skip_any(const char *text, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (has_word_at(text, words[i]))
            return text + strlen(words[i]);
    return text;
}

/* Past the template arguments, tags, parameters and qualifiers that follow a part of a name. */
static const char *skip_lists(const char *text)
{
    static const char *const qualifiers[] = {" const",  " volatile", " restrict", " immutable",
                                             " shared", " inout",    " &&",       " &"};

    for (const char *before = NULL; text != before;) {
        before = text;
        const char *list = text + (name_has_at(text, "::<") && !name_has_at(text, "::<impl ") &&
                                           !name_has_at(text, "::<lambda")
                                       ? 2
                                       : *text == ' ' || *text == '!');
        text = *list && strchr("<([", *list) ? skip_brackets(list)
                                             : skip_any(text, qualifiers, LENGTH(qualifiers));
    }
    return text;
}

/* A Rust type or trait, without generic arguments, spelt as both manglings can. */
static void put_rust_type(struct name_writer *out, const char *at, const char *end)
{
    for (const char *start = at; at < end;)
        if (*at == '<' && at > start && is_in_word(at[-1])) {
            at = skip_brackets(at);
        } else if (name_has_at(at, ".>")) {
            put_text(out, "->");
            at += 2;
        } else if (*at == '{') {
            put_text(out, "{closure}");
            at = skip_brackets(at);
        } else if (*at == ',') {
            put_text(out, ", ");
            at += 1 + (at[1] == ' ');
        } else {
            put(out, at++, 1);
        }
}

/* The first `word` that is in no brackets, or NULL. */
static const char *find_outside_brackets(const char *at, const char *end, const char *word)
{
    while (at < end && !name_has_at(at, word))
        at = strchr("<([", *at) ? skip_brackets(at) : at + 1;
    return at < end ? at : NULL;
}

/* Rust's newer mangling has "<Type>" and "<Type as Trait>". The older has "Type" and the same, or
 * if the impl is in another module, "module::<impl Type>" and "module::<impl Trait for Type>". */
static const char *take_rust_impl(const char *name, struct name_writer *out)
{
    const char *end = name_list_end(name, name);
    bool is_impl = name_has_at(name, "<impl ");
    const char *first = name + (is_impl ? strlen("<impl ") : 1), *link = is_impl ? " for " : " as ";

    end = end ? end : name + strlen(name);
    const char *middle = find_outside_brackets(first, end, link);
    *out = (struct name_writer){out->start, out->start, out->end};
    if (middle) {
        const char *second = middle + strlen(link);
        put_text(out, "<");
        put_rust_type(out, is_impl ? second : first, is_impl ? end : middle);
        put_text(out, " as ");
        put_rust_type(out, is_impl ? first : second, is_impl ? middle : end);
        put_text(out, ">");
    } else {
        put_rust_type(out, first, end);
    }
    return end + !!*end;
}

/* A lambda's type is named for the functions that run it, which add nothing. */
static const char *take_unnamed(const char *name, struct name_writer *out)
{
    static const char *const calls[] = {"::operator()", "::_FUN", "::__invoke"};
    const char *end = *name == '$'   ? name + word_length(name)
                      : *name == '.' ? name + 1 + word_length(name + 1)
                                     : skip_brackets(name),
               *after_call = skip_any(end, calls, LENGTH(calls)), *word = name + strspn(name, "{<");

    if (after_call != end || name_has_at(word, "lambda"))
        put_text(out, "{lambda}");
    else if (name_has_at(word, "closure") || name_has_at(word, "async_"))
        put_text(out, "{closure}");
    else if (memmem(name, (size_t)(end - name), "shim", 4))
        put_text(out, "{shim}");
    else
        put_text(out, "{unnamed}");
    return after_call;
}

static const char *take_operator(const char *name, struct name_writer *out)
{
    const char *end = name + strlen("operator");

    if (name_has_at(end, "()") || name_has_at(end, "[]"))
        end += 2;
    else if (name_operator_length(name, name))
        end = name + name_operator_length(name, name);
    else if (*end != ' ')
        end += strspn(end, "=!+-*/%&|^~,\"");
    else /* a conversion, or new or delete */
        while (*end && !strchr("<(", *end) && !name_has_at(end, "[abi:"))
            end++;
    put(out, name, (size_t)(end - name));
    return end;
}

/* What D compilers call the functions that they make: a start, then a number or a place. */
static const struct {
    const char *start, *plain;
} generated[] = {
    {"__lambda", "{lambda}"},       {"__dgliteral", "{lambda}"},  {"__funcliteral", "{lambda}"},
    {"__foreachbody", "{foreach}"}, {"__unittest", "{unittest}"},
};

static void put_word(struct name_writer *out, const char *word, size_t length)
{
    static const char *const zig_stamps[] = {"__anon_", "__struct_", "__union_", "__enum_",
                                             "__opaque_"};
    size_t stem = length;

    for (size_t i = 0; i < LENGTH(generated); i++) {
        const char *number =
            name_has_at(word, generated[i].start) ? word + strlen(generated[i].start) : "";
        if (isdigit((unsigned char)*number) || name_has_at(number, "_L")) {
            put_text(out, generated[i].plain);
            return;
        }
    }
    while (stem && isdigit((unsigned char)word[stem - 1]))
        stem--;
    for (size_t i = 0; stem < length && i < LENGTH(zig_stamps); i++)
        if (stem > strlen(zig_stamps[i]) &&
            name_has_at(word + stem - strlen(zig_stamps[i]), zig_stamps[i]))
            length = stem - strlen(zig_stamps[i]);
    put(out, word, length);
}

/* Writes one part of a qualified name, and returns what follows it. */
static const char *take_part(const char *name, struct name_writer *out)
{
    size_t length = word_length(name);

    if (has_word_at(name, "operator"))
        return take_operator(name, out);
    if (*name == '{' || name_has_at(name, "<lambda") || name_has_at(name, "._anon_") ||
        (name_has_at(name, "$_") && isdigit((unsigned char)name[2])))
        return take_unnamed(name, out);
    if (*name == '<')
        return take_rust_impl(name, out);
    /* Go's "main.(*Cart).Total" */
    if (name_has_at(name, "(*")) {
        put(out, name, strcspn(name, "[)"));
        put_text(out, ")");
        return skip_brackets(name);
    }
    put_word(out, name, length);
    /* D names a template, and then the function or type in it: "sum!(int).sum". */
    const char *rest = name_has_at(name + length, "!(") ? skip_brackets(name + length + 1) : "";
    return *rest == '.' && word_length(rest + 1) == length && strncmp(rest + 1, name, length) == 0
               ? rest + 1 + length
               : name + length;
}

static bool is_rust_hash(const char *text)
{
    return name_has_at(text, "::h") && strspn(text + 3, DIGITS "abcdef") == 16 &&
           !is_in_word(text[19]) && text[19] != '(' && text[19] != ':';
}

static void put_qualified(struct name_writer *out, const char *name)
{
    static const char anonymous[] = "(anonymous namespace)::";

    while (*name) {
        while (name_has_at(name, anonymous))
            name += strlen(anonymous);
        name = skip_lists(take_part(name, out));
        if (is_rust_hash(name))
            return;
        size_t separator = name_has_at(name, "::") ? 2 : !!*name;
        put(out, name, separator);
        name += separator;
    }
}

/* "camlShop__total_139", and from OCaml 5.1 on with a dot or a dollar, becomes "Shop.total". */
static bool put_ocaml(struct name_writer *out, const char *name)
{
    if (!name_has_at(name, "caml") || !isupper((unsigned char)name[4]) || strpbrk(name, "(:") ||
        !(strstr(name, "__") || strpbrk(name, ".$")))
        return false;
    const char *stamp = strrchr(name, '_'), *end = name + strlen(name);
    if (stamp && stamp[1] && stamp + 1 + strspn(stamp + 1, DIGITS) == end)
        end = stamp;
    for (name += 4; name < end;) {
        /* A dollar before two hex digits escapes a character of an operator. */
        size_t separator =
            name_has_at(name, "__") ? 2 : *name == '$' && !isdigit((unsigned char)name[1]);
        put(out, separator ? "." : name, 1);
        name += separator ? separator : 1;
    }
    return true;
}

/* Past a number that Go's compiler gave to a closure or the like, and those of closures in it. */
static const char *skip_go_number(const char *name, struct name_writer *out)
{
    static const char *const numbered[][2] = {
        {".func", ".{closure}"}, {".gowrap", ".{go}"}, {".deferwrap", ".{defer}"},
        {"-range", ".{range}"},  {".init.", ".init"},
    };

    for (size_t i = 0; i < LENGTH(numbered); i++) {
        const char *number = name_has_at(name, numbered[i][0]) ? name + strlen(numbered[i][0]) : "",
                   *end = number + strspn(number, DIGITS);
        if (end == number || is_in_word(*end))
            continue;
        put_text(out, numbered[i][1]);
        while (*end == '.' && isdigit((unsigned char)end[1]))
            end += 1 + strspn(end + 1, DIGITS);
        return end;
    }
    return name;
}

/* "shop/cart.(*List[...]).Each.func2" becomes "shop/cart.(*List).Each.{closure}". */
static void put_go(struct name_writer *out, const char *name)
{
    /* What follows the package's name is a function's own, even "func1". */
    const char *slash = memrchr(name, '/', strcspn(name, "[(")), *own = strchr(slash ?: name, '.');

    while (*name) {
        bool may_be_numbered = own && (name > own || (name == own && name_has_at(name, ".init.")));
        const char *next = *name == '['      ? skip_brackets(name)
                           : may_be_numbered ? skip_go_number(name, out)
                                             : name;
        if (next == name)
            put(out, next++, 1);
        name = next;
    }
}

/* cgo's "_cgo_0123456789ab_Cfunc_decode" holds a hash of the package's source. */
static const char *skip_cgo_hash(const char *name, struct name_writer *out)
{
    enum { HASH_LENGTH = 12 };
    size_t start = name_has_at(name, "_cgoexp_") ? 8 : name_has_at(name, "_cgo_") ? 5 : 0;

    if (!start || strspn(name + start, DIGITS "abcdef") != HASH_LENGTH ||
        name[start + HASH_LENGTH] != '_')
        return name;
    put(out, name, start);
    return name + start + HASH_LENGTH + 1;
}

/* Functions that have no name in the source, and another in each compiler. */
static bool put_nameless(struct name_writer *out, const char *name)
{
    static const char *const names[][2] = {
        {"_GLOBAL__sub_I_", "{static initializer}"},
        {"__cxx_global_var_init", "{static initializer}"},
        {"__static_initialization_and_destruction_", "{static initializer}"},
        {".omp_outlined", ".omp_outlined"},
    };

    for (size_t i = 0; i < LENGTH(names); i++)
        if (name_has_at(name, names[i][0])) {
            put_text(out, names[i][1]);
            return true;
        }
    return false;
}

void plain_name_in(const char *name, const char *file, char plain[MAX_PLAIN_NAME])
{
    struct name_writer out = {plain, plain, plain + MAX_PLAIN_NAME - 1};
    AUTO_FREE char *stem = strndup(name, name_length_without_suffix(name, file));

    const char *rest = skip_cgo_hash(stem ? stem : name, &out);
    /* C that is written in a Go file has no dot in its name, once it has lost its suffixes. */
    if (file && fnmatch("*.go", file, 0) == 0 && strchr(rest, '.'))
        put_go(&out, name);
    else if (!put_nameless(&out, rest) && !put_ocaml(&out, rest))
        put_qualified(&out, rest);
    *out.at = '\0';
    /* Names that differ only far into them must still differ. */
    if (out.overflow) {
        enum { MARK_SIZE = 18 };
        char *mark = plain + MAX_PLAIN_NAME - MARK_SIZE;
        snprintf(mark, MARK_SIZE, "#%016" PRIx64,
                 XXH3_64bits_withSeed(plain, strlen(plain), out.overflow));
    }
}
