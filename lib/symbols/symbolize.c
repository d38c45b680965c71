#include "lib/symbols/symbolize.h"

#include "lib/cache/names.h"
#include "lib/symbols/demangle.h"
#include "lib/symbols/scopes.h"
#include "lib/symbols/symbol_table.h"

static void set_source(struct unit *unit, uint64_t file, uint64_t line,
                       struct inquest_location *location)
{
    /* Line 0 marks code that belongs to no one line, and then the file means nothing either. */
    location->file = line ? line_table_path(&unit->lines, file, &unit->info->image->arena) : NULL;
    location->line = location->file ? (unsigned)line : 0;
}

/* The line table gives the innermost location. Each inlined call gives the one around it. Returns
 * the outermost function's name. */
static struct scope_name fill_from_dwarf(struct unit *unit, uint64_t address, Dwarf_Die *scopes,
                                         size_t count, struct inquest_location *locations)
{
    const struct line_row *row = line_table_find(&unit->lines, address);
    struct scope_name name = {0};
    uint64_t file, line;

    if (row)
        set_source(unit, row->file, row->line, locations);
    for (size_t i = 0; i < count; i++) {
        Dwarf_Die *scope = &scopes[count - 1 - i];
        name = scope_name(unit->info, *scope);
        locations[i].function = name.text;
        locations[i].inlined = i + 1 < count;
        if (locations[i].inlined && die_number(scope, DW_AT_call_file, &file) &&
            die_number(scope, DW_AT_call_line, &line))
            set_source(unit, file, line, &locations[i + 1]);
    }
    return name;
}

/* `unit` may be NULL. */
static struct naming *name_address(struct image *image, struct unit *unit, uint64_t address)
{
    Dwarf_Die scopes[MAX_SCOPES];
    size_t scope_count = unit ? unit_scopes(unit, address, scopes) : 0,
           count = scope_count ? scope_count : 1;
    struct inquest_location *locations = arena_allocate(&image->arena, count, sizeof *locations);
    struct scope_name name = {0};
    struct symbol symbol;

    if (!locations)
        return NULL;
    if (unit)
        name = fill_from_dwarf(unit, address, scopes, scope_count, locations);
    if ((!name.text || name.is_bare) && symbol_table_find(image, address, &symbol) &&
        (!name.text || is_mangled(symbol.name))) {
        finder_blame(image->finder, image->debug ? image->debug : image->binary);
        locations[count - 1].function = readable_name(symbol.name, &image->arena);
    }
    struct naming naming = {address, locations, count,
                            unit && (unit->lacking || unit->file != image->debug),
                            unit ? unit->lacking : NULL};
    return arena_copy(&image->arena, &naming, sizeof naming);
}

static const struct naming *known_naming(struct image *image, uint64_t address)
{
    /* Sought now, so that a missing one is reported whether or not the names are cached. */
    if (!image->names_opened) {
        image->names_opened = true;
        image_supplement(image);
        image->name_cache = name_cache_open(image, &image->namings);
    }
    return table_get(&image->namings, address);
}

bool image_expect(struct image *image, uint64_t address)
{
    bool is_slow = !known_naming(image, address) && debug_info_expect(image, address);

    finder_blame(image->finder, NULL);
    return is_slow;
}

const struct naming *image_symbolize(struct image *image, uint64_t address)
{
    const struct naming *naming = known_naming(image, address);

    if (naming)
        return naming;
    struct unit *unit = debug_info_unit(image, address);
    naming = name_address(image, unit, address);
    /* Damage came to light on the way, and may have begun earlier than where it showed. */
    if (unit && unit->info->stage == INFO_UNUSABLE)
        naming = name_address(image, NULL, address);
    if (naming && table_put(&image->namings, address, (void *)naming))
        name_cache_add(image->name_cache, naming);
    finder_blame(image->finder, NULL);
    return naming;
}

enum inquest_module_status image_status(struct image *image)
{
    if (elf_file_section(image_debug_file(image), ".debug_info"))
        return INQUEST_MODULE_DEBUG_INFO;
    return symbol_table_is_full(image) ? INQUEST_MODULE_SYMBOLS : INQUEST_MODULE_STRIPPED;
}
