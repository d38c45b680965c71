#include "lib/values/globals.h"

#include "lib/dwarf/globals.h"
#include "lib/dwarf/scopes.h"
#include "lib/elf/symbol_table.h"
#include "lib/values/describe.h"

enum { MAX_SYMBOL_NAME = 4096, MAX_NAMESAKES = 256 };

struct search {
    struct frame_model *model;
    struct module *module;
    const char *name, *last_part;
    struct symbol symbol;
    struct global_die best;
    bool is_function, has_symbol; /* what the module's symbols say of the name */
    size_t count;
    const struct inquest_global **list;
};

struct twin_search {
    uint64_t size, address;
};

static void note_twin(void *context, const struct symbol *symbol)
{
    struct twin_search *search = context;

    if (symbol->is_variable && symbol->is_global && symbol->size == search->size)
        search->address = symbol->address;
}

/* Where another module has the exported variable that is at a run-time address in this one; or 0.
 * A program gets its own copy of a library's variable, which the library then uses too. */
static uint64_t find_twin(struct module_map *map, struct module *module, uint64_t address,
                          struct module *other)
{
    struct image *image = module_image_for_names(map, module),
                 *others = other != module ? module_image_for_names(map, other) : NULL;
    struct symbol symbol;
    char name[MAX_SYMBOL_NAME];

    if (!image || !others ||
        !symbol_table_find(image_symbols(image), address - module->bias, &symbol) ||
        !symbol.is_variable || !symbol.is_global)
        return 0;
    struct twin_search search = {symbol.size};
    snprintf(name, sizeof name, "%.*s", (int)strcspn(symbol.name, "@"), symbol.name);
    if (symbol_is_exported(image->binary, image->debug, name) &&
        symbol_is_exported(others->binary, others->debug, name))
        symbol_table_each_variant(image_symbols(others), name, note_twin, &search);
    return search.address ? other->bias + search.address : 0;
}

uint64_t global_original(struct module_map *map, uint64_t address)
{
    uint64_t original = 0;

    ARRAY_FOR_EACH (module, &map->modules)
        original = original ?: find_twin(map, map->program, address, *module);
    return original;
}

static struct typed_value global_value(const struct search *search, const struct global_die *global,
                                       struct value_frame *frame)
{
    struct type type = type_of(global->unit->info, global->die);
    struct module_map *map = value_frame_map(frame);
    uint64_t address = search->module->bias + global->address;

    if (global->storage == STORAGE_NONE)
        return (struct typed_value){frame, type, MISSING_OPTIMIZED_OUT};
    if (global->storage == STORAGE_STATIC)
        return value_at(frame, type,
                        find_twin(map, search->module, address, map->program) ?: address);
    return value_of_variable(frame, global->die);
}

/* A global pointer is asked for because of what it points to. */
static void describe_global(struct description *out, const struct typed_value *value)
{
    if (!value->missing && type_kind(value->type) == TYPE_POINTER) {
        struct typed_value target = value_target(value);
        if (type_is_aggregate(target.type))
            return describe_pointee(out, value, &target);
    }
    describe_value(out, value);
}

/* NULL when out of memory. */
static struct inquest_global *read_global(const struct search *search,
                                          const struct global_die *global, size_t thread)
{
    static const struct inquest_location nowhere;
    struct frame_model *model = search->model;
    struct arena *arena = &model->unwinder->arena;
    const struct inquest_stack *stack = frame_model_stack(model, thread);
    struct inquest_global *found = ARENA_NEW(arena, struct inquest_global);
    struct inquest_variable *shown = ARENA_NEW(arena, struct inquest_variable);
    const char *name = global_qualified_name(global);
    size_t parts_left = MAX_PARTS_PER_VARIABLE;

    if (!stack || !stack->count || !found || !shown || !name)
        return NULL;
    /* A global is in no frame. It is read in one that, like a tail call's, has no registers. */
    struct inquest_named_frame named = {INQUEST_FRAME_TAIL_CALL, (unsigned)thread, stack->frames,
                                        &nowhere};
    struct value_site site = {global->unit, .function = global->die, .scope = global->die};
    struct value_frame frame = {
        model,          &named, model->unwinder->arch,
        search->module, &site,  .frame_base_missing = MISSING_UNREADABLE_DWARF};
    struct typed_value value = global_value(search, global, &frame);
    struct inquest_location declared = global_declaration(global, arena);

    *shown = (struct inquest_variable){global->name, type_name(value.type)};
    if (!strstr(name, global->name))
        shown->name = name;
    describe_global(&(struct description){shown, NULL, arena, .parts_left = &parts_left}, &value);
    *found = (struct inquest_global){name,
                                     shown,
                                     &search->module->info,
                                     value.is_in_memory ? value.address : 0,
                                     declared.file,
                                     declared.line,
                                     global->storage == STORAGE_THREAD,
                                     thread};
    return found;
}

/* An inline variable or a header's constant is in many units. With link-time optimisation, every
 * variable is described a second time, without its place. */
static bool is_same_global(const struct inquest_global *a, const struct inquest_global *b)
{
    if (a->thread != b->thread || (a->address && b->address))
        return a->thread == b->thread && a->address == b->address;
    return a->module == b->module && a->line == b->line &&
           strcmp(a->variable->name, b->variable->name) == 0 &&
           (!a->file || !b->file || strcmp(a->file, b->file) == 0) &&
           (a->variable->missing || b->variable->missing ||
            (strcmp(a->name, b->name) == 0 &&
             strcmp(a->variable->value ?: "", b->variable->value ?: "") == 0));
}

static void add_global(const struct inquest_global **link, struct inquest_global *global)
{
    if (!global)
        return;
    while (*link && !is_same_global(*link, global))
        link = &((struct inquest_global *)*link)->next;
    if (*link && ((*link)->address || !(*link)->variable->missing))
        return;
    global->next = *link ? (*link)->next : NULL;
    *link = global;
}

/* Outer namespaces may be left out. */
static bool goes_by(const char *qualified, const char *name)
{
    size_t length = strlen(qualified), wanted = strlen(name);

    return length >= wanted && strcmp(qualified + length - wanted, name) == 0 &&
           (length == wanted || qualified[length - wanted - 1] == ':');
}

static bool add_if_named(const struct global_die *global, void *context)
{
    struct search *search = context;
    bool is_thread_local = global->storage == STORAGE_THREAD;
    size_t copies =
        is_thread_local ? search->model->unwinder->map->snapshot->notes.thread_count : 1;

    /* A variable's alias has a symbol, but no place in the DWARF. */
    if (global->storage == STORAGE_DECLARED ||
        (global->storage == STORAGE_NONE && search->has_symbol) ||
        (!is_thread_local && strcmp(global->name, search->last_part) != 0) ||
        !goes_by(global_qualified_name(global) ?: "", search->name))
        return true;
    for (size_t thread = 0; thread < copies; thread++)
        add_global(search->list, read_global(search, global, thread));
    return ++search->count < MAX_NAMESAKES;
}

static void search_by_name(void *search)
{
    image_visit_globals(((struct search *)search)->module->image, add_if_named, search);
}

static void note_symbol(void *context, const struct symbol *symbol)
{
    struct search *search = context;

    search->has_symbol = true;
    search->is_function |= !symbol->is_variable;
}

void globals_add_named(struct frame_model *model, struct module *module, const char *name,
                       const struct inquest_global **list)
{
    const char *colon = strrchr(name, ':');
    struct search search = {model, module, name, colon ? colon + 1 : name, .list = list};
    struct symbol_table *symbols = image_symbols(module->image);

    /* Reading all of the DWARF takes a while, so the symbols are asked whether it is worth it. Only
     * the program's is searched for constants, which have no symbol. */
    symbol_table_each_named(symbols, name, note_symbol, &search);
    if (*search.last_part && !search.is_function &&
        (module->is_program || symbol_table_has_variable_like(symbols, search.last_part)))
        dwarf_try(search_by_name, &search);
    finder_blame(module->image->finder, NULL);
}

/* Equal constants may share an address, so one with the symbol's name is best. Failing a
 * definition, a declaration gives the type. */
static bool note_if_at_symbol(const struct global_die *global, void *context)
{
    struct search *search = context;
    const struct symbol *symbol = &search->symbol;
    bool is_there = global->storage == STORAGE_STATIC && global->address == symbol->address;

    if (is_there ||
        (!search->best.unit && global->storage == STORAGE_DECLARED && symbol->is_global &&
         scope_is_symbol(global->unit->info, global->die, symbol->name)))
        search->best = *global;
    return !is_there || !strstr(symbol->name, global->name);
}

static void search_by_symbol(void *context)
{
    struct search *search = context;

    image_visit_globals(search->module->image, note_if_at_symbol, search);
    search->best.storage = STORAGE_STATIC;
    search->best.address = search->symbol.address;
    if (search->best.unit)
        *search->list = read_global(search, &search->best, 0);
}

const struct inquest_global *global_at(struct frame_model *model, struct module *module,
                                       uint64_t address)
{
    const struct inquest_global *found = NULL;
    struct search search = {model, module, .list = &found};

    if (symbol_table_find(image_symbols(module->image), address - module->bias, &search.symbol) &&
        search.symbol.is_variable)
        dwarf_try(search_by_symbol, &search);
    finder_blame(module->image->finder, NULL);
    return found;
}
