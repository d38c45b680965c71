#include "lib/frames/symbolize.h"

#include "lib/base/shortage.h"
#include "lib/dwarf/call_sites.h"
#include "lib/dwarf/scopes.h"
#include "lib/elf/demangle.h"
#include "lib/elf/go_table.h"
#include "lib/elf/symbol_table.h"
#include "lib/frames/name_cache.h"

#include <xxhash.h>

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

static const struct inquest_location *outermost(const struct naming *naming)
{
    return &naming->locations[naming->count - 1];
}

/* One function can have several symbols, as constructors do, and a copy in many units. */
static bool is_listed(const struct naming *list, const struct naming *naming)
{
    const struct inquest_location *new = outermost(naming);

    for (; list && new->function; list = list->next_folded) {
        const struct inquest_location *old = outermost(list);
        if (old->function && strcmp(old->function, new->function) == 0 &&
            (!old->file || !new->file ||
             (old->line == new->line &&strcmp(basename(old->file), basename(new->file)) == 0)))
            return true;
    }
    return !new->function;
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
        rivals[rival_count++] = outermost(naming)->function;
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

struct call_task {
    struct code_place callee, caller;
    const struct naming *caller_naming; /* one of these made the call */
    bool is_caller_settled;
    const struct naming *callees, *called;
};

/* Within a stub's own unit, gcc calls the stub's target, and records that as the callee. */
static bool may_hide_stub(const struct naming *callees, const struct unit *caller)
{
    for (; callees; callees = callees->next_folded)
        if (callees->function->is_stub && callees->function->unit == caller)
            return true;
    return false;
}

/* Which of the folded functions a caller's call site names; NULL unless it is just one. */
static const struct naming *named_by_site(const struct call_task *task, const struct naming *caller)
{
    struct folded_function from = naming_function(caller, task->caller.image);
    const struct naming *match = NULL;
    size_t matches = 0;
    struct call_site site;
    Dwarf_Die callee;

    if (!from.die.addr || !function_call_site(from.die, task->caller.address + 1, &site) ||
        !call_site_callee(from.unit->info, site.die, &callee))
        return NULL;
    const char *name = scope_name(from.unit->info, callee).text;
    for (const struct naming *each = task->callees; name && each; each = each->next_folded) {
        const char *its_name = outermost(each)->function;
        if (!each->function->is_stub && may_hide_stub(task->callees, from.unit))
            continue;
        if (each->function->die.addr == callee.addr)
            return each;
        if (its_name && strcmp(its_name, name) == 0) {
            match = each;
            matches++;
        }
    }
    return matches == 1 ? match : NULL;
}

/* If the caller is folded too, all of its candidates must name the same callee. */
static void find_called(void *context)
{
    struct call_task *task = context;

    restore_functions(task->callee.image, task->callee.address);
    /* The names are withdrawn if the DWARF has just proved damaged. */
    if (!task->callees->function)
        return;
    const struct naming *caller = task->caller_naming, *called = named_by_site(task, caller);

    while (called && !task->is_caller_settled && (caller = caller->next_folded))
        if (named_by_site(task, caller) != called)
            return;
    task->called = called;
}

static uint64_t hash_names(uint64_t hash, const struct naming *namings)
{
    for (; namings; namings = namings->next_folded) {
        const char *name = outermost(namings)->function ?: "";
        hash = XXH3_64bits_withSeed(name, strlen(name), hash + outermost(namings)->line);
    }
    return hash;
}

/* The answer is in the caller's memo: the callee's place in its list, from 1. Of a callee in
 * another image, only the names count. */
static void choose_called(struct call_task *task)
{
    struct image *image = task->caller.image;
    uint64_t callee = task->callee.image == image ? task->callee.address : 0, place = 0;
    uint64_t question = memo_question(
        MEMO_FOLDED_CALLEE, task->caller.address,
        hash_names(hash_names(2 * callee + task->is_caller_settled, task->callees) + 1,
                   task->caller_naming));

    if (memo_get_number(&image->memo, question, &place)) {
        for (task->called = place ? task->callees : NULL; task->called && --place;)
            task->called = task->called->next_folded;
    } else if (!shortage_check() && dwarf_try(find_called, task)) {
        place = task->called != NULL;
        for (const struct naming *each = task->callees; place && each != task->called;
             each = each->next_folded)
            place++;
        memo_put(&image->memo, question, &place, 1,
                 !namings_are_split(task->callees) && !namings_are_split(task->caller_naming) &&
                     !task->callee.image->names_impaired);
    }
    finder_blame(image->finder, NULL);
}

const struct naming *symbolize_call(const struct code_place *places, size_t count,
                                    struct inquest_names *names)
{
    const struct naming *naming = image_symbolize(places->image, places->address);
    struct call_task task = {*places, .callees = naming};
    struct inquest_names caller;

    if (!naming)
        return NULL;
    if (naming->rivals && count > 1 &&
        (task.caller_naming = symbolize_call(places + 1, count - 1, &caller))) {
        task.caller = places[1];
        task.is_caller_settled = !caller.same_code_as;
        choose_called(&task);
    }
    const struct naming *chosen = task.called ? task.called : naming;
    *names = (struct inquest_names){chosen->locations, chosen->count, naming->rivals,
                                    task.called ? NULL : naming->rivals};
    return chosen;
}

enum inquest_module_status image_status(struct image *image)
{
    if (elf_file_section(image_debug_file(image), ".debug_info"))
        return INQUEST_MODULE_DEBUG_INFO;
    return image_go_tables(image)->format || symbol_table_is_full(image_symbols(image))
               ? INQUEST_MODULE_SYMBOLS
               : INQUEST_MODULE_STRIPPED;
}
