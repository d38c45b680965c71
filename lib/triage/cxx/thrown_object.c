#include "lib/triage/cxx/thrown_object.h"

#include "lib/triage/cxx/getter.h"
#include "lib/triage/text_layout.h"

#include <fnmatch.h>
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

enum { MAX_BASES = 64, MAX_NAME_SIZE = 1024 };

/* A type_info is a pointer to its own class's vtable, then one to its mangled name. */
static const char *mangled_name(const struct triage *triage, uint64_t type)
{
    const char *name =
        triage_text(triage, triage_word(triage, type + triage->word_size), MAX_NAME_SIZE);
    return !name ? "" : *name == '*' ? name + 1 : name;
}

static bool type_is(const struct triage *triage, uint64_t type, const char *pattern)
{
    return fnmatch(pattern, mangled_name(triage, type), 0) == 0;
}

/* False past the last direct base. */
static bool read_base(const struct triage *triage, struct thrown_object object, size_t index,
                      struct thrown_object *base)
{
    enum { VIRTUAL = 1, OFFSET_SHIFT = 8 };
    uint64_t size = triage->word_size, mask = triage->unwinder->address_mask;
    uint64_t kind = triage_word(triage, triage_word(triage, object.type) - size),
             rest = object.type + 2 * size;

    if (type_is(triage, kind, "N10__cxxabiv120__si_class_type_infoE") ||
        type_is(triage, kind, "St19__iosfail_type_info")) {
        *base = (struct thrown_object){triage_word(triage, rest), object.address};
        return !index;
    }
    if (!type_is(triage, kind, "N10__cxxabiv121__vmi_class_type_infoE") ||
        index >= triage_number(triage, rest + 4, 4))
        return false;
    uint64_t entry = rest + 8 + 2 * size * index, flags = triage_word(triage, entry + size);
    uint64_t offset = (uint64_t)(sign_extend(flags, 8 * (unsigned)size) >> OFFSET_SHIFT);
    /* Of a virtual base, that says where the vtable has its offset. */
    if (flags & VIRTUAL)
        offset = triage_word(triage, (triage_word(triage, object.address) + offset) & mask);
    *base = (struct thrown_object){triage_word(triage, entry), (object.address + offset) & mask};
    return true;
}

struct base_search {
    const char *name;
    unsigned bases_left;
    uint64_t address;
    bool is_ambiguous;
};

static void search_bases(const struct triage *triage, struct thrown_object object,
                         struct base_search *search)
{
    struct thrown_object base;

    if (type_is(triage, object.type, search->name)) {
        search->is_ambiguous |= search->address && search->address != object.address;
        search->address = object.address;
    }
    for (size_t i = 0; search->bases_left && read_base(triage, object, i, &base); i++) {
        search->bases_left--;
        search_bases(triage, base, search);
    }
}

/* The address of the object's one part of this mangled type, or 0. */
static uint64_t find_base(const struct triage *triage, struct thrown_object object,
                          const char *name)
{
    struct base_search search = {name, MAX_BASES};

    search_bases(triage, object, &search);
    return search.is_ambiguous ? 0 : search.address;
}

const char *thrown_type_name(const struct triage *triage, struct thrown_object object)
{
    if (type_is(triage, object.type, "St17_Nested_exceptionI*") ||
        type_is(triage, object.type, "St8__nestedI*"))
        read_base(triage, object, 0, &object);
    char *name =
        cplus_demangle_v3(mangled_name(triage, object.type), DMGL_ANSI | DMGL_PARAMS | DMGL_TYPES);
    return name && arena_defer(triage->arena, free, name) ? name : NULL;
}

const char *thrown_text(const struct triage *triage, struct thrown_object object)
{
    enum { WHAT_SLOT = 2 }; /* after the two destructors */

    if (type_is(triage, object.type, "PKc") || type_is(triage, object.type, "Ss") ||
        type_is(triage, object.type, "NSt7__cxx1112basic_stringIc*"))
        return triage_text(triage, triage_word(triage, object.address), MAX_MESSAGE_SIZE);
    if (type_is(triage, object.type, "NSt3__112basic_stringIc*"))
        return libcxx_string_text(triage, object.address);

    uint64_t base = find_base(triage, object, "St9exception");
    uint64_t what =
        base ? triage_word(triage, triage_word(triage, base) + WHAT_SLOT * triage->word_size) : 0;
    const char *text = what ? getter_text(triage, what, base) : NULL;
    /* That is what a class says which has nothing to say. */
    return text && strcmp(text, "std::exception") != 0 ? text : NULL;
}

uint64_t thrown_nested(const struct triage *triage, struct thrown_object object)
{
    uint64_t base = find_base(triage, object, "St16nested_exception");
    return base ? triage_word(triage, base + triage->word_size) : 0;
}
