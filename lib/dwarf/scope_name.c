/* What a function is called: by its own DIE, or by those that it refers to and lies within. */
#include "lib/base/text.h"
#include "lib/dwarf/openmp_region.h"
#include "lib/dwarf/outline.h"
#include "lib/dwarf/reference.h"
#include "lib/dwarf/scopes.h"
#include "lib/elf/demangle.h"

static bool has_namespaces(uint64_t language)
{
    return !language || language_is_cxx(language) || language == DW_LANG_Rust;
}

static bool is_fortran(uint64_t language)
{
    return language == DW_LANG_Fortran90 || language == DW_LANG_Fortran95 ||
           language == DW_LANG_Fortran03 || language == DW_LANG_Fortran08;
}

/* Such a DIE need not lie where it was declared, so its parents say nothing of its name. */
static bool is_named_apart_from_parents(Dwarf_Die *scope)
{
    return dwarf_tag(scope) == DW_TAG_subprogram || die_has(scope, DW_AT_specification) ||
           die_has(scope, DW_AT_abstract_origin);
}

/* A stand-in for a scope's name. NULL if the scope has a name, but in a missing supplement. */
static const char *name_for_unnamed(Dwarf_Die *scope, const char *member)
{
    return die_has(scope, DW_AT_name)               ? NULL
           : dwarf_tag(scope) == DW_TAG_namespace   ? "(anonymous namespace)"
           : text_starts_with(member, "operator()") ? "{lambda}"
                                                    : "{unnamed}";
}

static const char *join(struct arena *arena, const char *outer, const char *inner)
{
    return !outer || !inner ? NULL
           : !*outer        ? inner
           : !*inner        ? outer
                            : bounded_name(arena_format(arena, "%s::%s", outer, inner), arena);
}

static struct scope_name name_of(struct debug_info *info, Dwarf_Die scope, const char *unnamed,
                                 int depth);

/* Prefixes the name with the namespaces, classes and functions around the declaration. */
static const char *qualify(struct debug_info *info, Dwarf_Die *declaration, const char *name,
                           int depth)
{
    struct arena *arena = &info->image->arena;
    const char *prefix = "";
    Dwarf_Die scope, outer = {0};

    if (!dwarf_diecu(declaration, &scope, NULL, NULL))
        return name;
    for (int i = 0; i < MAX_DIE_NESTING &&
                    (die_step_toward(info, &scope, declaration), scope.addr != declaration->addr);
         i++) {
        if (tag_is_block(dwarf_tag(&scope)))
            continue;
        const char *part = bounded_name(die_string(info, &scope, DW_AT_name), arena);
        if (is_named_apart_from_parents(&scope)) {
            outer = scope;
            prefix = "";
        } else {
            prefix = join(arena, prefix, part ? part : name_for_unnamed(&scope, name));
        }
    }
    if (outer.addr)
        prefix = join(arena, name_of(info, outer, name_for_unnamed(&outer, name), depth + 1).text,
                      prefix);
    return join(arena, prefix, name);
}

/* gfortran gives a module's private procedures no linkage name. As in their symbols, a submodule's
 * name is left out, and a procedure within another is bare. */
static const char *qualify_fortran(struct debug_info *info, Dwarf_Die *procedure, const char *name)
{
    Dwarf_Die module;

    if (!dwarf_diecu(procedure, &module, NULL, NULL))
        return name;
    die_step_toward(info, &module, procedure);
    if (dwarf_tag(&module) != DW_TAG_module)
        return name;
    const char *prefix = die_string(info, &module, DW_AT_name);
    die_step_toward(info, &module, procedure);
    if (!prefix || module.addr != procedure->addr)
        return name;
    struct arena *arena = &info->image->arena;
    return join(arena, arena_format(arena, "%.*s", (int)strcspn(prefix, "."), prefix), name);
}

/* -g1 leaves out both types and namespaces, so a result or a parameter shows that neither is. */
static bool shows_types(Dwarf_Die *function)
{
    Dwarf_Die first;

    return die_has(function, DW_AT_type) ||
           (dwarf_child(function, &first) == 0 && dwarf_tag(&first) == DW_TAG_formal_parameter);
}

static const char *linkage_name(const struct debug_info *info, Dwarf_Die *die)
{
    const char *name = die_string(info, die, DW_AT_linkage_name);
    return name ? name : die_string(info, die, DW_AT_MIPS_linkage_name);
}

/* gcc gives no mangled name to what has no linkage, and libiberty cannot read every one. */
static struct scope_name name_of(struct debug_info *info, Dwarf_Die scope, const char *unnamed,
                                 int depth)
{
    const char *name = NULL, *mangled = NULL;
    Dwarf_Die declaration;
    bool is_external = false;
    int references = 0;

    do {
        /* A C function's linkage name is an internal alias, such as glibc's __GI_raise. */
        const char *linkage = linkage_name(info, &scope);
        if (linkage && is_mangled(linkage)) {
            const char *text = readable_name(linkage, &info->image->arena);
            if (!is_mangled(text))
                return (struct scope_name){text};
            mangled = text;
        }
        name =
            name ? name : bounded_name(die_string(info, &scope, DW_AT_name), &info->image->arena);
        if (linkage && name && symbol_is_dotted_form(linkage, name))
            return (struct scope_name){bounded_name(linkage, &info->image->arena)};
        is_external |= die_has(&scope, DW_AT_external);
        declaration = scope;
    } while (references++ < MAX_ORIGINS && die_follow_origin(info, &scope));

    if (!name && (mangled || !(name = unnamed)))
        return (struct scope_name){mangled};
    /* gcc names an OpenMP region after the symbol of the function that it lies in. */
    if (strstr(name, "._omp_fn."))
        return (struct scope_name){readable_name(name, &info->image->arena)};
    /* Older clang does not, so its regions are named as a newer one would. */
    Dwarf_Die parent;
    if (openmp_region_parent(info, declaration, name, &parent)) {
        struct scope_declaration outer = scope_declaration(info, parent);
        const char *symbol =
            arena_format(&info->image->arena, "%s.omp_outlined", outer.linkage_name ?: outer.name);
        return (struct scope_name){symbol ? readable_name(symbol, &info->image->arena) : name};
    }
    uint64_t language = die_language(&declaration);
    if (is_fortran(language))
        return (struct scope_name){qualify_fortran(info, &declaration, name)};
    /* gdc gives a function within another no linkage name. */
    if (language == DW_LANG_D)
        return (struct scope_name){name, true};
    if ((is_external && !mangled) || !has_namespaces(language) || depth == MAX_DIE_NESTING)
        return (struct scope_name){name};
    const char *text = qualify(info, &declaration, name, depth);
    return (struct scope_name){text, text == name && !shows_types(&declaration)};
}

struct scope_name scope_name(struct debug_info *info, Dwarf_Die scope)
{
    return name_of(info, scope, NULL, 0);
}

struct scope_declaration scope_declaration(struct debug_info *info, Dwarf_Die scope)
{
    struct scope_declaration found = {.file = UINT64_MAX};
    const Dwarf_CU *unit = scope.cu;
    int references = 0;

    do {
        found.name = found.name ? found.name : die_string(info, &scope, DW_AT_name);
        found.linkage_name = found.linkage_name ? found.linkage_name : linkage_name(info, &scope);
        if (!found.line)
            die_number(&scope, DW_AT_decl_line, &found.line);
        if (found.file == UINT64_MAX && scope.cu == unit)
            die_number(&scope, DW_AT_decl_file, &found.file);
    } while (references++ < MAX_ORIGINS && die_follow_origin(info, &scope));
    return found;
}

bool scope_is_symbol(struct debug_info *info, Dwarf_Die scope, const char *symbol)
{
    struct scope_declaration declared = scope_declaration(info, scope);
    const char *name = declared.linkage_name ? declared.linkage_name : declared.name;

    if (!name)
        return false;
    if (symbol_is_variant(symbol, name))
        return true;
    if (declared.linkage_name || !is_mangled(symbol) ||
        !memmem(symbol, strlen(symbol), name, strcspn(name, "<")))
        return false;
    name = scope_name(info, scope).text;
    return name && name_matches(symbol, name);
}
