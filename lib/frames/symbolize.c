#include "lib/frames/symbolize.h"

#include "lib/base/shortage.h"
#include "lib/dwarf/scopes.h"
#include "lib/elf/demangle.h"
#include "lib/elf/go_table.h"
#include "lib/elf/symbol_table.h"
#include "lib/frames/name_cache.h"

static void set_source(struct unit *unit, uint64_t file, uint64_t line,
                       struct inquest_location *location)
{
    /* Line 0 marks code that belongs to no one line, and then the file means nothing either. */
    location->file = line ? line_table_path(&unit->lines, file, &unit->info->image->arena) : NULL;
    location->line = location->file ? (unsigned)line : 0;
}

/* The line table's row gives the innermost location. Each inlined call gives the one around it.
 * Returns the outermost function's name. */
static struct scope_name fill_from_dwarf(struct unit *unit, const struct line_row *row,
                                         Dwarf_Die *scopes, size_t count,
                                         struct inquest_location *locations)
{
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

static struct naming *name_function(struct image *image, const struct folded_function *function,
                                    uint64_t address)
{
    struct unit *unit = function->unit;
    Dwarf_Die scopes[MAX_SCOPES];
    size_t scope_count =
               function->die.addr ? function_scopes(unit, function->die, address, scopes) : 0,
           count = scope_count ? scope_count : 1;
    struct inquest_location *locations = arena_allocate(&image->arena, count, sizeof *locations);
    struct scope_name name = {0};

    if (!locations)
        return NULL;
    if (unit)
        name = fill_from_dwarf(unit, function->row, scopes, scope_count, locations);
    if (function->symbol && (!name.text || (name.is_bare && is_mangled(function->symbol)) ||
                             symbol_is_dotted_form(function->symbol, name.text))) {
        finder_blame(image->finder, image->debug ? image->debug : image->binary);
        locations[count - 1].function = readable_name(function->symbol, &image->arena);
    }
    struct naming naming = {address, locations, count, unit_needs_other_file(unit),
                            unit ? unit->lacking : NULL};
    return arena_copy(&image->arena, &naming, sizeof naming);
}

/* One function can have several symbols, as constructors do, and a copy in many units. */
static bool is_listed(const struct naming *list, const struct naming *naming)
{
    const struct inquest_location *added = naming_outermost(naming);

    for (; list && added->function; list = list->next_folded) {
        const struct inquest_location *old = naming_outermost(list);
        if (old->function && strcmp(old->function, added->function) == 0 &&
            (!old->file || !added->file ||
             (old->line == added->line && strcmp(basename(old->file), basename(added->file)) == 0)))
            return true;
    }
    return !added->function;
}

/* `unit` may be NULL. */
static struct naming *name_address(struct image *image, struct unit *unit, uint64_t address)
{
    struct folded_function functions[MAX_FOLDED];
    const char *rivals[MAX_FOLDED] = {0};
    size_t count = functions_at(image, unit, address, functions), rival_count = 0;
    struct naming *first = name_function(image, functions, address), *last = first;

    for (size_t i = 1; first && i < count; i++) {
        struct naming *naming = name_function(image, &functions[i], address);
        if (!naming || is_listed(first, naming) ||
            !(naming->function = arena_copy(&image->arena, &functions[i], sizeof *functions)))
            continue;
        last->next_folded = naming;
        last = naming;
        rivals[rival_count++] = naming_outermost(naming)->function;
    }
    if (!rival_count)
        return first;
    first->function = arena_copy(&image->arena, functions, sizeof *functions);
    first->rivals = arena_copy(&image->arena, rivals, (rival_count + 1) * sizeof *rivals);
    return first->function && first->rivals ? first : NULL;
}

void image_open_names(struct image *image)
{
    if (image->names_opened)
        return;
    image->names_opened = true;
    /* Debug files are sought first, so that a missing one is reported even if names are cached. */
    warn_of_large_sections(&image->warnings, image->binary);
    warn_of_large_sections(&image->warnings, image_debug_file(image));
    image_supplement(image);
    image->name_cache = name_cache_open(image);
}

static const struct naming *known_naming(struct image *image, uint64_t address)
{
    image_open_names(image);
    return table_get(&image->namings, address);
}

bool image_expect(struct image *image, uint64_t address)
{
    bool is_slow = !known_naming(image, address) &&
                   !go_function_at(image_go_tables(image), address, &(struct go_function){0}) &&
                   debug_info_expect(image, address);

    finder_blame(image->finder, NULL);
    return is_slow;
}

struct naming_task {
    struct code_place place;
    const struct naming *naming;
};

static void find_naming(void *context)
{
    struct naming_task *task = context;
    struct image *image = task->place.image;
    struct unit *unit = debug_info_unit(image, task->place.address);

    task->naming = name_address(image, unit, task->place.address);
    /* The DWARF proved damaged on the way, so what was read from it before is suspect too. */
    if (unit && unit->info->stage == INFO_UNUSABLE)
        task->naming = name_address(image, NULL, task->place.address);
}

/* Go's own tables say all that its DWARF does, need no inflating, and survive stripping. They are
 * quicker than the cache too. */
static const struct naming *name_from_go_tables(struct image *image, uint64_t address)
{
    struct inquest_location locations[GO_MAX_LOCATIONS];
    struct naming naming = {address};

    naming.count = go_locations_at(image_go_tables(image), address, locations, &naming.wrappers);
    if (naming.count)
        naming.locations = arena_copy(&image->arena, locations, naming.count * sizeof *locations);
    struct naming *kept =
        naming.locations ? arena_copy(&image->arena, &naming, sizeof naming) : NULL;
    return kept && table_put(&image->namings, address, kept) ? kept : NULL;
}

const struct naming *image_symbolize(struct image *image, uint64_t address)
{
    struct naming_task task = {{image, address}, known_naming(image, address)};

    if (task.naming || (task.naming = name_from_go_tables(image, address)))
        return task.naming;
    /* After a shortage of memory, the DWARF tables may be half made. */
    if (!shortage_check() && dwarf_try(find_naming, &task) && task.naming &&
        table_put(&image->namings, address, (void *)task.naming))
        name_cache_add(image->name_cache, task.naming);
    finder_blame(image->finder, NULL);
    return task.naming;
}

/* The cache keeps only the names of folded functions. The same files give the same list again. */
static void restore_functions(struct image *image, uint64_t address)
{
    static const struct folded_function unknown;
    struct naming *kept = table_get(&image->namings, address);

    if (!kept || !kept->rivals || kept->function)
        return;
    const struct naming *found = name_address(image, debug_info_unit(image, address), address);
    for (; kept; kept = (struct naming *)kept->next_folded) {
        kept->function = found && found->function ? found->function : &unknown;
        found = found ? found->next_folded : NULL;
    }
}

struct folded_function naming_function(const struct naming *naming, struct image *image)
{
    restore_functions(image, naming->address);
    if (naming->function)
        return *naming->function;
    struct folded_function function = {debug_info_unit(image, naming->address)};
    if (function.unit)
        unit_functions_at(function.unit, naming->address, &function.die, 1);
    return function;
}

enum inquest_module_status image_status(struct image *image)
{
    if (elf_file_section(image_debug_file(image), ".debug_info"))
        return INQUEST_MODULE_DEBUG_INFO;
    return image_go_tables(image)->format || symbol_table_is_full(image_symbols(image))
               ? INQUEST_MODULE_SYMBOLS
               : INQUEST_MODULE_STRIPPED;
}
