#include "lib/frames/folded.h"

#include "lib/dwarf/scopes.h"
#include "lib/elf/demangle.h"
#include "lib/elf/symbol_table.h"

/* Beyond these, a folded function is known by its symbol alone. */
enum { MAX_HOLDERS = 32, MAX_SEARCHED_LINES_SIZE = 8 << 20 };

struct search {
    struct image *image;
    uint64_t address;
    struct folded_function *functions;
    size_t count;
    struct twin_symbol twins[MAX_FOLDED];
    size_t twin_count;
};

static bool is_linked_by_gold(const struct image *image)
{
    return elf_file_section(image->debug, ".note.gnu.gold-version");
}

static bool is_linked_by_lld_or_mold(struct image *image)
{
    struct bytes comment = section_contents(image->debug, ".comment", &image->arena);
    size_t size = bytes_left(&comment);

    return size && (memmem(comment.at, size, "LLD ", 4) || memmem(comment.at, size, "mold ", 5));
}

/* The assembler makes a DIE for every symbol, aliases too. */
static bool is_assembly(struct unit *unit)
{
    return die_language(&unit->root) == DW_LANG_Mips_Assembler;
}

static const struct line_row *row_for(struct unit *unit, Dwarf_Die function, uint64_t address,
                                      const struct line_row **entry_row)
{
    struct scope_declaration declared = scope_declaration(unit->info, function);
    return line_table_find_for(&unit->lines, address, declared.file, declared.line, entry_row);
}

static void add(struct search *search, struct folded_function function)
{
    if (search->count < MAX_FOLDED)
        search->functions[search->count++] = function;
}

static void add_functions_of_unit(struct search *search, struct unit *unit)
{
    Dwarf_Die dies[MAX_FOLDED];
    size_t count =
        unit_functions_at(unit, search->address, dies, is_assembly(unit) ? 1 : MAX_FOLDED);
    bool is_shared = line_table_count_sequences(&unit->lines, search->address) > 1;
    const struct line_row *entry_row;

    for (size_t i = 0; i < count; i++)
        add(search,
            (struct folded_function){unit, dies[i],
                                     is_shared ? row_for(unit, dies[i], search->address, &entry_row)
                                               : line_table_find(&unit->lines, search->address)});
}

/* Every unit that uses an inline function claims its address too, so others are opened only where
 * there is a sign of folding. */
static void add_other_units(struct search *search, struct unit *first)
{
    struct holder_search holders = {search->address};
    struct unit *unit;

    if (!is_linked_by_gold(search->image) || (search->twin_count == 1 && search->twins->is_weak))
        return;
    for (int i = 0; i < MAX_HOLDERS && (unit = debug_info_next_holder(first->info, &holders)); i++)
        if (unit != first)
            add_functions_of_unit(search, unit);
}

/* Gives the symbol to the functions that it is of. False if there is none. */
static bool assign_symbol(struct search *search, const char *symbol)
{
    bool is_assigned = false;

    for (struct folded_function *each = search->functions; each < search->functions + search->count;
         each++)
        if (each->die.addr && scope_is_symbol(each->unit->info, each->die, symbol)) {
            each->symbol = symbol;
            is_assigned = true;
        }
    return is_assigned;
}

/* A folded function's inlined calls have lost their addresses along with it, so a line that may be
 * one of theirs is left out. */
static bool add_definition(struct search *search, struct unit *unit, const char *symbol)
{
    Dwarf_Die die, scopes[MAX_SCOPES];
    const struct line_row *entry_row, *row = NULL;
    const struct folded_function *first = search->functions;

    if (!unit_find_folded(unit, symbol, &die))
        return false;
    if (die_has(&die, DW_AT_low_pc) &&
        function_scopes(first->unit, first->die, search->address, scopes) == 1)
        row = row_for(unit, die, search->address, &entry_row);
    if (row && (row->file != entry_row->file || row->line < entry_row->line))
        row = NULL;
    add(search, (struct folded_function){unit, die, row, symbol});
    return true;
}

enum outcome { FOUND, ABSENT, UNKNOWN };

static enum outcome add_from_any_unit(struct search *search, struct debug_info *info,
                                      const char *symbol)
{
    uint64_t offset = 0;

    if (bytes_left(&info->data.sections[DWARF_LINE]) > MAX_SEARCHED_LINES_SIZE)
        return UNKNOWN;
    for (struct unit *unit; (unit = debug_info_next_unit(info, &offset));)
        if (line_table_find(&unit->lines, search->address) && add_definition(search, unit, symbol))
            return FOUND;
    return ABSENT;
}

static void add_twin(struct search *search, struct unit *unit, const struct twin_symbol *twin)
{
    if (assign_symbol(search, twin->name) || add_definition(search, unit, twin->name))
        return;
    enum outcome outcome = !twin->looks_like_alias && is_linked_by_lld_or_mold(search->image)
                               ? add_from_any_unit(search, unit->info, twin->name)
                               : ABSENT;
    /* LLVM merges C++ destructors and Rust functions, and leaves nothing of one but its symbol. */
    if (outcome == UNKNOWN ||
        (outcome == ABSENT && is_mangled(twin->name) && !twin->looks_like_alias))
        add(search, (struct folded_function){.symbol = twin->name});
}

/* A stub has a row in the line table, but no DIE claims its address. */
static void list_stubs(struct unit *unit)
{
    struct folded_stub stub;
    uint64_t target;
    Dwarf_Die die;

    unit->are_stubs_listed = true;
    unit_list_loose_addresses(unit);
    ARRAY_FOR_EACH (address, &unit->loose_addresses) {
        if (symbol_table_find_stub(image_symbols(unit->info->image), *address, &stub.symbol,
                                   &target) &&
            !unit_functions_at(unit, *address, &die, 1) &&
            unit_functions_at(unit, target, &die, 1)) {
            stub.target = die.addr;
            ARRAY_PUSH(&unit->stubs, stub);
        }
    }
}

static void add_stubs(struct search *search, struct unit *unit)
{
    if (unit->has_codeless_function && !unit->are_stubs_listed)
        list_stubs(unit);
    ARRAY_FOR_EACH (stub, &unit->stubs)
        if (stub->target == search->functions->die.addr &&
            add_definition(search, unit, stub->symbol))
            search->functions[search->count - 1].is_stub = true;
}

/* With no DIE to go by, a line is certain only where one function can be meant. */
static void add_symbols(struct search *search, struct unit *unit)
{
    struct symbol symbol;

    add(search,
        (struct folded_function){unit, .symbol = symbol_table_find(image_symbols(search->image),
                                                                   search->address, &symbol)
                                                     ? symbol.name
                                                     : NULL});
    for (size_t i = 1; i < search->twin_count && !(unit && is_assembly(unit)); i++)
        if (!search->twins[i].looks_like_alias)
            add(search, (struct folded_function){.symbol = search->twins[i].name});
    bool is_alone = true;
    for (size_t i = 1; i < search->count; i++)
        is_alone &= strcmp(readable_name(search->functions[i].symbol, &search->image->arena),
                           readable_name(search->functions->symbol, &search->image->arena)) == 0;
    if (unit && is_alone)
        search->functions->row = line_table_find(&unit->lines, search->address);
}

size_t functions_at(struct image *image, struct unit *unit, uint64_t address,
                    struct folded_function functions[MAX_FOLDED])
{
    struct search search = {image, address, functions};

    search.twin_count = symbol_table_twins(image_symbols(image), address, search.twins, MAX_FOLDED);
    if (unit)
        add_functions_of_unit(&search, unit);
    if (!unit || !search.count) {
        add_symbols(&search, unit);
        return search.count;
    }
    if (!is_assembly(unit)) {
        add_other_units(&search, unit);
        add_stubs(&search, unit);
        for (size_t i = 0; search.twin_count > 1 && i < search.twin_count; i++)
            add_twin(&search, unit, &search.twins[i]);
    }
    if (search.count == 1 && search.twin_count && !functions->symbol)
        functions->symbol = search.twins->name;
    return search.count;
}
