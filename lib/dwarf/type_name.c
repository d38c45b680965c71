/* Spells a type as its language does. */
#include "lib/dwarf/reference.h"
#include "lib/dwarf/scopes.h"
#include "lib/dwarf/types.h"

#include <inttypes.h>

enum { MAX_DECLARATOR = 512, MAX_TYPES_IN_NAME = 64 };

struct spelling {
    struct arena scratch;
    unsigned types_left;
};

static const char *or_unknown(const char *text)
{
    return text ? text : "?";
}

#define SPELL(spelling, ...) or_unknown(arena_format(&(spelling)->scratch, __VA_ARGS__))

static const char *join(struct spelling *spelling, const char *left, const char *right)
{
    return SPELL(spelling, "%s%s%s", left, *left && *right && *right != '[' ? " " : "", right);
}

static const char *named_type(struct spelling *spelling, struct type type)
{
    int tag = dwarf_tag(&type.die);
    const char *keyword = tag == DW_TAG_structure_type     ? "struct"
                          : tag == DW_TAG_class_type       ? "class"
                          : tag == DW_TAG_union_type       ? "union"
                          : tag == DW_TAG_enumeration_type ? "enum"
                                                           : "";
    const char *name = die_string(type.info, &type.die, DW_AT_name);

    if (!name)
        return join(spelling, keyword, "{...}");
    if (tag == DW_TAG_base_type || tag == DW_TAG_pointer_type)
        return name;
    return language_is_c(die_language(&type.die))
               ? join(spelling, keyword, name)
               : or_unknown(scope_name(type.info, type.die).text);
}

static const char *spell(struct spelling *spelling, struct type type, const char *qualifiers,
                         const char *declarator);

static const char *spell_parameter(struct spelling *spelling, struct debug_info *info,
                                   Dwarf_Die parameter)
{
    const char *name = die_string(info, &parameter, DW_AT_name);
    struct type type = type_of(info, parameter);

    if (name && die_language(&parameter) == DW_LANG_Rust)
        return SPELL(spelling, "%s: %s", name, spell(spelling, type, "", ""));
    return spell(spelling, type, "", name ? name : "");
}

static const char *spell_parameters(struct spelling *spelling, struct type function)
{
    const char *list = "";
    Dwarf_Die child;

    FOR_EACH_CHILD (child, &function.die) {
        int tag = dwarf_tag(&child);
        bool is_rest =
            tag == DW_TAG_unspecified_parameters || tag == DW_TAG_GNU_formal_parameter_pack;
        if ((!is_rest && tag != DW_TAG_formal_parameter) || die_has(&child, DW_AT_artificial) ||
            strlen(list) > MAX_DECLARATOR)
            continue;
        list = SPELL(spelling, "%s%s%s", list, *list ? ", " : "",
                     is_rest ? "..." : spell_parameter(spelling, function.info, child));
    }
    return *list || !die_has(&function.die, DW_AT_prototyped) ? list : "void";
}

static const char *spell_pointer(struct spelling *spelling, struct type type, const char *sign,
                                 const char *qualifiers, const char *declarator)
{
    struct type target = type_of(type.info, type.die);
    int tag = target.die.addr ? dwarf_tag(&target.die) : 0;
    bool needs_brackets = tag == DW_TAG_array_type || tag == DW_TAG_subroutine_type;

    return spell(spelling, target, "",
                 SPELL(spelling, "%s%s%s%s", needs_brackets ? "(" : "", sign,
                       join(spelling, qualifiers, declarator), needs_brackets ? ")" : ""));
}

static const char *spell_array(struct spelling *spelling, struct type type, const char *qualifiers,
                               const char *declarator)
{
    uint64_t number;
    const char *length = type_length(type, &number) ? SPELL(spelling, "%" PRIu64, number) : "";

    if (die_language(&type.die) == DW_LANG_Rust)
        return SPELL(spelling, "[%s; %s]", spell(spelling, type_target(type), "", ""), length);
    return spell(spelling, type_target(type), qualifiers,
                 SPELL(spelling, "%s[%s]", declarator, length));
}

/* C's declarators read from the inside out, so each type wraps the text of those around it. */
static const char *spell(struct spelling *spelling, struct type type, const char *qualifiers,
                         const char *declarator)
{
    if (!spelling->types_left)
        return "...";
    spelling->types_left--;
    if (!type.die.addr)
        return join(spelling, join(spelling, qualifiers, "void"), declarator);

    int tag = dwarf_tag(&type.die);
    struct type owner = {type.info};
    const char *qualifier = tag == DW_TAG_const_type      ? "const"
                            : tag == DW_TAG_volatile_type ? "volatile"
                            : tag == DW_TAG_atomic_type   ? "_Atomic"
                            : tag == DW_TAG_restrict_type ? ""
                                                          : NULL;
    if (qualifier)
        return spell(spelling, type_of(type.info, type.die),
                     strstr(qualifiers, qualifier) ? qualifiers
                                                   : join(spelling, qualifiers, qualifier),
                     declarator);
    switch (die_has(&type.die, DW_AT_name) ? 0 : tag) {
    case DW_TAG_pointer_type:
        return spell_pointer(spelling, type, "*", qualifiers, declarator);
    case DW_TAG_reference_type:
        return spell_pointer(spelling, type, "&", "", declarator);
    case DW_TAG_rvalue_reference_type:
        return spell_pointer(spelling, type, "&&", "", declarator);
    case DW_TAG_ptr_to_member_type:
        die_follow(type.info, &type.die, DW_AT_containing_type, &owner.die);
        return spell_pointer(spelling, type,
                             SPELL(spelling, "%s::*", spell(spelling, owner, "", "")), qualifiers,
                             declarator);
    case DW_TAG_array_type:
        return spell_array(spelling, type, qualifiers, declarator);
    case DW_TAG_subroutine_type:
        return spell(spelling, type_of(type.info, type.die), "",
                     SPELL(spelling, "%s(%s)", declarator, spell_parameters(spelling, type)));
    default:
        return join(spelling, join(spelling, qualifiers, named_type(spelling, type)), declarator);
    }
}

const char *type_name(struct type type)
{
    if (!type.die.addr)
        return "void";
    uint64_t key = type_key(type);
    char *name = table_get(&type.info->type_names, key);
    if (name)
        return name;

    struct spelling spelling = {.types_left = MAX_TYPES_IN_NAME};
    name = arena_string(&type.info->image->arena, spell(&spelling, type, "", ""));
    arena_deinit(&spelling.scratch);
    return name && table_put(&type.info->type_names, key, name) ? name : "?";
}

const char *function_prototype(struct debug_info *info, Dwarf_Die function)
{
    const char *name = scope_declaration(info, function).name;
    struct spelling spelling = {.types_left = MAX_TYPES_IN_NAME};
    struct type result = type_of(info, function);

    if (!name)
        return NULL;
    /* An instance need not have all the parameters, nor in their order. */
    die_follow(info, &function, DW_AT_abstract_origin, &function);
    const char *text = SPELL(&spelling, "%s(%s)", name,
                             spell_parameters(&spelling, (struct type){info, function}));
    if (die_language(&function) != DW_LANG_Rust)
        text = spell(&spelling, result, "", text);
    else if (result.die.addr)
        text = SPELL(&spelling, "fn %s -> %s", text, spell(&spelling, result, "", ""));
    else
        text = SPELL(&spelling, "fn %s", text);
    text = arena_string(&info->image->arena, text);
    arena_deinit(&spelling.scratch);
    return text;
}
