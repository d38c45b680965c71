#include "lib/values/site.h"

#include "lib/dwarf/producer.h"
#include "lib/dwarf/reference.h"
#include "lib/dwarf/split_unit.h"
#include "lib/frames/state.h"

#include <xxhash.h>

/* Compilers start a function's second row of the line table where its arguments are in place. */
static void find_prologue(struct value_site *site)
{
    struct line_table *lines = &site->unit->lines;
    Dwarf_Addr base, end;

    if (unit_die_ranges(site->unit, &site->function, 0, &base, &site->entry, &end) <= 0)
        return;
    const struct line_row *row = line_table_find(lines, site->entry);
    bool has_second = row && ++row < lines->rows.items + lines->rows.count &&
                      row->address > site->entry && row->address < end;
    site->body = has_second ? row->address : site->entry;
}

static void place_variables(struct value_site *site, struct arena *arena)
{
    struct variable variables[MAX_VARIABLES];
    size_t count =
        scope_variables(site->unit, site->scope, site->address, variables, MAX_VARIABLES);

    site->variables = arena_allocate(arena, count, sizeof *site->variables);
    site->variable_count = site->variables ? count : 0;
    for (size_t i = 0; i < site->variable_count; i++)
        site->variables[i] = (struct placed_variable){
            variables[i], type_of(site->unit->info, variables[i].die),
            variable_location(site->unit, variables[i].die, site->address)};
}

static void open_jump(struct value_site *site, struct module_map *map, uint64_t jump)
{
    const struct module *module = module_map_find(map, jump);
    struct unit *unit =
        module && module->image ? debug_info_unit(module->image, jump - module->bias) : NULL;
    Dwarf_Die functions[2];

    if (unit && unit_functions_at(unit, jump - module->bias, functions, LENGTH(functions)) == 1) {
        *site = (struct value_site){unit, jump - module->bias, functions[0], functions[0]};
        find_prologue(site);
    }
}

static void open_site(struct value_site *site, struct frame_model *model,
                      const struct inquest_named_frame *named)
{
    struct frame_scopes scopes;

    if (!frame_state_scopes(model, named, &scopes))
        return;
    finder_blame(model->unwinder->map->finder, scopes.unit->file);
    *site = (struct value_site){scopes.unit, scopes.address, scopes.function, scopes.dies[0],
                                scopes.dies[scopes.count - 1]};
    site->is_by_gcc = die_is_by_gcc(site->unit->info, site->unit->root);
    site->frame_base = die_location(site->unit, site->function, DW_AT_frame_base, site->address);
    find_prologue(site);
    place_variables(site, &model->unwinder->arena);
}

struct value_site *value_site_get(struct frame_model *model,
                                  const struct inquest_named_frame *named)
{
    /* The location tells an inlined call from its holder, and folded functions from each other. */
    uint64_t identity[] = {named->machine->lookup_address, (uintptr_t)named->location},
             key = XXH3_64bits(identity, sizeof identity);
    struct value_site *site = table_get(&model->value_sites, key);

    if (!site && (site = ARENA_NEW(&model->unwinder->arena, struct value_site)) &&
        table_put(&model->value_sites, key, site)) {
        if (named->kind == INQUEST_FRAME_TAIL_CALL)
            open_jump(site, model->unwinder->map, named->jump);
        else if (named->kind <= INQUEST_FRAME_INLINED)
            open_site(site, model, named);
    }
    return site && site->unit ? site : NULL;
}
