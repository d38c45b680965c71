/* What a function is called: by its own DIE, or by those that it refers to and lies within. */
#include "lib/symbols/demangle.h"
#include "lib/symbols/scopes.h"

enum { MAX_REFERENCES = 16 };

/* libdw gives a reference's offset only by going there. */
static uint64_t offset_in(const Dwarf_Attribute *reference, size_t size)
{
    Dwarf_Attribute number = *reference;
    Dwarf_Word offset;

    number.form = size == 4 ? DW_FORM_data4 : DW_FORM_data8;
    return dwarf_formudata(&number, &offset) == 0 ? offset : UINT64_MAX;
}

/* Has the unit that a reference leads to inflated, if that can be another. */
static void reach_target(struct dwarf_data *data, const Dwarf_Attribute *reference)
{
    uint8_t address_size, offset_size;
    Dwarf_Half version;

    if (dwarf_cu_getdwarf(reference->cu) != data->handle)
        return;
    if (reference->form == DW_FORM_ref_sig8)
        dwarf_data_reach_die(data, UINT64_MAX);
    else if (reference->form == DW_FORM_ref_addr &&
             !dwarf_cu_info(reference->cu, &version, NULL, NULL, NULL, NULL, &address_size,
                            &offset_size))
        dwarf_data_reach_die(data, offset_in(reference, version == 2 ? address_size : offset_size));
}

/* Moves to the DIE that this one is an instance or the definition of. */
static bool follow_reference(struct debug_info *info, Dwarf_Die *die)
{
    Dwarf_Attribute reference;

    if (!dwarf_attr(die, DW_AT_abstract_origin, &reference) &&
        !dwarf_attr(die, DW_AT_specification, &reference))
        return false;
    /* libdw looks for the target of DWARF 5's supplementary forms in the wrong file. */
    if (reference.form == DW_FORM_ref_sup4 || reference.form == DW_FORM_ref_sup8)
        return dwarf_offdie(info->supplement.handle,
                            offset_in(&reference, reference.form == DW_FORM_ref_sup4 ? 4 : 8), die);
    reach_target(&info->data, &reference);
    return dwarf_formref_die(&reference, die);
}

/* Moves from `parent` to its child that is, or holds, the DIE at `address`. */
static bool step_toward(Dwarf_Die *parent, const void *address)
{
    Dwarf_Die child, best = {0};

    FOR_EACH_CHILD (child, parent) {
        if (child.addr > address)
            break;
        best = child;
    }
    *parent = best;
    return best.addr;
}

/* gcc gives no mangled name to what has no linkage, so its namespaces and classes are put first. */
static const char *qualify(struct debug_info *info, Dwarf_Die *declaration, const char *name)
{
    struct arena *arena = &info->image->arena;
    const char *prefix = "";
    Dwarf_Die scope;

    if (!dwarf_diecu(declaration, &scope, NULL, NULL))
        return name;
    for (int i = 0; prefix && i < MAX_DIE_NESTING && step_toward(&scope, declaration->addr) &&
                    scope.addr != declaration->addr;
         i++) {
        int tag = dwarf_tag(&scope);
        Dwarf_Die named = scope;
        const char *part = die_string(&named, DW_AT_name);
        for (int j = 0; !part && j < MAX_REFERENCES && follow_reference(info, &named); j++)
            part = die_string(&named, DW_AT_name);
        if (!part && !tag_is_block(tag))
            part = tag == DW_TAG_namespace                ? "(anonymous namespace)"
                   : strncmp(name, "operator()", 10) == 0 ? "{lambda}"
                                                          : "{unnamed}";
        if (part)
            prefix = arena_format(arena, "%s%s::", prefix, part);
    }
    return prefix && *prefix ? arena_format(arena, "%s%s", prefix, name) : name;
}

static bool has_namespaces(Dwarf_Die *die)
{
    uint64_t language = 0;
    Dwarf_Die root;

    /* A unit that dwz has made may name no language. */
    return dwarf_diecu(die, &root, NULL, NULL) &&
           (!die_number(&root, DW_AT_language, &language) || language == DW_LANG_C_plus_plus ||
            language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14 ||
            language == DW_LANG_Rust);
}

const char *scope_name(struct debug_info *info, Dwarf_Die scope)
{
    const char *name = NULL;
    Dwarf_Die declaration = scope;
    bool is_external = false;
    int references = 0;

    do {
        /* A C function's linkage name is an internal alias, such as glibc's __GI_raise. */
        const char *linkage = die_string(&scope, DW_AT_linkage_name);
        linkage = linkage ? linkage : die_string(&scope, DW_AT_MIPS_linkage_name);
        if (linkage && is_mangled(linkage))
            return readable_name(linkage, &info->image->arena);
        name = name ? name : die_string(&scope, DW_AT_name);
        is_external |= dwarf_hasattr(&scope, DW_AT_external);
        declaration = scope;
    } while (references++ < MAX_REFERENCES && follow_reference(info, &scope));
    return name && !is_external && has_namespaces(&declaration) ? qualify(info, &declaration, name)
                                                                : name;
}
