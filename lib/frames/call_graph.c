#include "lib/frames/call_graph.h"

#include "lib/dwarf/call_sites.h"
#include "lib/dwarf/producer.h"
#include "lib/dwarf/reference.h"
#include "lib/dwarf/scopes.h"
#include "lib/dwarf/split_unit.h"
#include "lib/elf/demangle.h"
#include "lib/elf/symbol_source.h"
#include "lib/elf/symbol_table.h"
#include "lib/frames/name_cache.h"

#include <xxhash.h>

enum { MAX_REFERENCES = 64 };

enum topic { FUNCTION, CALLEE, DEFINITIONS, TAIL_CALLS };

struct inquiry {
    struct image *image;
    uint64_t address;
    const char *symbol;
    struct unit *unit; /* with `function`, what the DWARF has at the address */
    Dwarf_Die function;
    struct function_reference found[MAX_REFERENCES];
    size_t count;
    bool is_incomplete;
    bool are_indirect_jumps_described;
};

static const struct function_reference any_function;

static void add(struct inquiry *inquiry, struct function_reference reference)
{
    if (inquiry->count < MAX_REFERENCES)
        inquiry->found[inquiry->count++] = reference;
    else
        inquiry->is_incomplete = true;
}

static bool open_function(struct inquiry *inquiry)
{
    inquiry->unit = debug_info_unit(inquiry->image, inquiry->address);
    return inquiry->unit &&
           unit_functions_at(inquiry->unit, inquiry->address, &inquiry->function, 1);
}

/* Compilers list the range with the entry first. 0 if the linker has discarded the code. */
static uint64_t entry_of(const struct unit *unit, Dwarf_Die *function)
{
    Dwarf_Addr base, start, end;

    return unit_die_ranges(unit, function, 0, &base, &start, &end) > 0 &&
                   start >= unit->info->image->debug->code_start && start < end
               ? start
               : 0;
}

static struct function_reference refer_to(const struct unit *unit, Dwarf_Die function)
{
    struct scope_declaration declared = scope_declaration(unit->info, function);
    struct function_reference reference = {.entry = entry_of(unit, &function),
                                           .symbol = declared.linkage_name ? declared.linkage_name
                                                                           : declared.name};

    if (die_inherit(unit->info, &function, DW_AT_external))
        return reference;
    for (int i = 0; i < MAX_ORIGINS && die_follow_origin(unit->info, &function); i++)
        continue;
    /* Offsets start anew in each split unit, so the line helps. */
    reference.identity = dwarf_dieoffset(&function) ^ declared.line << 40;
    return reference;
}

static void find_function(void *context)
{
    struct inquiry *inquiry = context;
    struct symbol_table *symbols = image_symbols(inquiry->image);
    struct function_reference function = {0};
    struct twin_symbol twins[MAX_REFERENCES / 2];
    struct symbol symbol;

    if (open_function(inquiry))
        function = refer_to(inquiry->unit, inquiry->function);
    else if (symbol_table_find(symbols, inquiry->address, &symbol))
        function = (struct function_reference){.entry = symbol.address, .symbol = symbol.name};
    if (!function.entry)
        return;
    add(inquiry, function);
    size_t count = symbol_table_twins(symbols, function.entry, twins, LENGTH(twins));
    for (size_t i = 0; i < count; i++)
        if (!function.symbol || strcmp(twins[i].name, function.symbol) != 0)
            add(inquiry, (struct function_reference){0, function.entry, twins[i].name});
}

/* A call to a global function goes by its name, even if the unit defines it: that definition may
 * have been weak, or another module's may come first. */
static bool add_call(const struct call_site *site, void *context)
{
    struct inquiry *inquiry = context;
    struct function_reference callee = any_function;
    struct symbol symbol;
    Dwarf_Die die;

    if (site->address && call_site_callee(inquiry->unit->info, site->die, &die))
        callee = refer_to(inquiry->unit, die);
    if (callee.entry && !callee.identity &&
        (!symbol_table_find(image_symbols(inquiry->image), callee.entry, &symbol) ||
         symbol.is_global))
        callee.entry = 0;
    callee.site = site->address;
    add(inquiry, callee);
    return true;
}

static void find_callee(void *context)
{
    struct inquiry *inquiry = context;
    struct call_site site;

    if (open_function(inquiry) &&
        function_call_site(inquiry->function, inquiry->address + 1, &site))
        add_call(&site, inquiry);
}

static void add_definition(void *context, const struct symbol *symbol)
{
    struct inquiry *inquiry = context;

    if (!symbol_is_variant(symbol->name, inquiry->symbol))
        inquiry->is_incomplete = true;
    else if (!strstr(symbol->name, ".cold") && !strstr(symbol->name, ".__part."))
        add(inquiry, (struct function_reference){.entry = symbol->is_indirect ? 0 : symbol->address,
                                                 .is_global = symbol->is_global});
}

/* With the linker's --wrap, a call of NAME may go to __wrap_NAME. */
static void find_definitions(void *context)
{
    struct inquiry *inquiry = context;
    struct symbol_table *symbols = image_symbols(inquiry->image);

    if (!binary_imports(inquiry->image->binary, inquiry->symbol))
        symbol_table_each_variant_or_wrapper(symbols, inquiry->symbol, add_definition, inquiry);
}

static bool add_tail_call(const struct call_site *site, void *context)
{
    return !site->is_tail_call || add_call(site, context);
}

/* With LTO, clang also has call sites whose callee has no name. */
static void add_undescribed_jump(void *context, const struct jump *jump)
{
    struct inquiry *inquiry = context;
    struct symbol symbol;
    bool is_to_function = jump->target &&
                          symbol_table_find(image_symbols(inquiry->image), jump->target, &symbol) &&
                          symbol.address == jump->target;

    for (struct function_reference *call = inquiry->found; call < inquiry->found + inquiry->count;
         call++)
        if (call->site - jump->address < jump->size) {
            if (is_to_function && !call->entry && !call->symbol)
                call->entry = jump->target;
            return;
        }
    if (is_to_function)
        add(inquiry, (struct function_reference){jump->address, jump->target});
    else if (jump->target || !inquiry->are_indirect_jumps_described)
        inquiry->is_incomplete = true;
}

/* clang says that it lists every call, but leaves out those of functions that it has no description
 * of, such as C++ methods in other units. So its code is searched for other jumps. */
static void check_against_code(struct inquiry *inquiry)
{
    if (die_is_by_gcc(inquiry->unit->info, inquiry->unit->root))
        return;
    bool is_c = language_is_c(die_language(&inquiry->unit->root));
    inquiry->are_indirect_jumps_described = is_c;
    if ((die_has(&inquiry->function, DW_AT_ranges) ||
         !symbol_table_each_jump_out(image_symbols(inquiry->image), inquiry->address,
                                     add_undescribed_jump, inquiry)) &&
        !is_c)
        inquiry->is_incomplete = true;
}

static void find_tail_calls(void *context)
{
    struct inquiry *inquiry = context;

    if (open_function(inquiry) && function_lists_tail_calls(inquiry->function) &&
        function_visit_call_sites(inquiry->function, add_tail_call, inquiry))
        check_against_code(inquiry);
    else
        inquiry->is_incomplete = true;
}

static const struct references *work_out(struct inquiry *inquiry, enum topic topic,
                                         uint64_t question)
{
    static void (*const finders[])(void *) = {[FUNCTION] = find_function,
                                              [CALLEE] = find_callee,
                                              [DEFINITIONS] = find_definitions,
                                              [TAIL_CALLS] = find_tail_calls};
    struct image *image = inquiry->image;
    bool is_done = !shortage_check() && dwarf_try(finders[topic], inquiry);
    const struct unit *unit = inquiry->unit;

    finder_blame(image->finder, NULL);
    if (!is_done || (unit && unit->info->stage == INFO_UNUSABLE))
        return NULL;
    struct references answer = {question, &any_function, 1};
    if (!inquiry->is_incomplete) {
        answer.count = inquiry->count;
        answer.items =
            arena_copy(&image->arena, inquiry->found, answer.count * sizeof *answer.items);
    }
    struct references *kept =
        answer.items || !answer.count ? arena_copy(&image->arena, &answer, sizeof answer) : NULL;
    if (kept && table_put(&image->references, question, kept) && !unit_needs_other_file(unit))
        name_cache_add_references(image->name_cache, kept);
    return kept;
}

static struct references ask(struct image *image, enum topic topic, uint64_t address,
                             const char *symbol)
{
    uint64_t question = symbol ? XXH3_64bits(symbol, strlen(symbol))
                               : XXH3_64bits_withSeed(&address, sizeof address, topic);

    image_open_names(image);
    const struct references *answer = table_get(&image->references, question);
    if (topic != DEFINITIONS && debug_info_proved_unusable(image))
        answer = NULL;
    else if (!answer)
        answer = work_out(&(struct inquiry){image, address, symbol}, topic, question);
    return answer ? *answer : (struct references){question, &any_function, topic == TAIL_CALLS};
}

struct references call_graph_function(struct image *image, uint64_t address)
{
    return ask(image, FUNCTION, address, NULL);
}

struct references call_graph_callee(struct image *image, uint64_t address)
{
    return ask(image, CALLEE, address, NULL);
}

struct references call_graph_definitions(struct image *image, const char *symbol)
{
    return ask(image, DEFINITIONS, 0, symbol);
}

struct references call_graph_tail_calls(struct image *image, uint64_t entry)
{
    return ask(image, TAIL_CALLS, entry, NULL);
}
