/* Variables at fixed addresses, and those that each thread has. */
#include "lib/base/text.h"
#include "lib/dwarf/reference.h"
#include "lib/elf/demangle.h"
#include "lib/elf/symbol_source.h"
#include "lib/fault/names/spell.h"
#include "lib/values/thread_local.h"

struct global_search {
    const struct view *view;
    uint64_t address; /* as linked, or within the module's thread-local block */
    bool is_thread_local;
    const char *symbol; /* that holds the address, if any, and where that starts */
    uint64_t symbol_start, symbol_size;

    struct variable found;
    uint64_t offset;
};

/* Some linkers get a thread-local variable's location wrong, so those go by their symbols. */
static bool visit_global(const struct variable *variable, void *context)
{
    struct global_search *search = context;
    struct unit *unit = search->view->unit;
    struct location location = variable_location(unit, variable->die, search->view->address);
    struct location_piece piece = {0};
    uint64_t start = search->symbol_start, size;
    Dwarf_Die die = variable->die;

    if (search->is_thread_local || !location_next_piece(&location, &piece)) {
        const char *name = die_inherit(unit->info, &die, DW_AT_linkage_name)
                               ? die_string(unit->info, &die, DW_AT_linkage_name)
                               : variable->name;
        if (!search->symbol || !name || !name_matches(search->symbol, name))
            return true;
    } else {
        start = (uint64_t)piece.offset;
        if (piece.kind != PIECE_MEMORY || piece.bit_size || piece.base != PIECE_BASE_MODULE ||
            search->address < start || !type_size(type_of(unit->info, die), &size) ||
            search->address - start >= size)
            return true;
    }
    search->found = *variable;
    search->offset = search->address - start;
    return false;
}

bool is_identifier(const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++)
        if (!is_identifier_character(text[i]))
            return false;
    return length;
}

bool is_address_slot(const struct naming_context *context, const struct term *load)
{
    uint64_t address;

    if (load->kind != TERM_LOAD || !history_value(context->history, load->left, SURE, &address))
        return false;
    const struct elf_section *section =
        fault_find_section(context->inquiry->unwinder->map, address);
    return section && section->name &&
           (text_starts_with(section->name, ".got") || strcmp(section->name, ".toc") == 0 ||
            strcmp(section->name, ".plt") == 0);
}

bool fixed_value(const struct naming_context *context, const struct term *term, uint64_t *value)
{
    const struct history *history = context->history;

    return history_value(history, term, SURE, value) ||
           (term->base && is_address_slot(context, term->base) &&
            history_value(history, term, LIKELY, value));
}

/* The thread pointer plus a constant, which may have been loaded. */
static bool from_thread_pointer(const struct naming_context *context, const struct term *address,
                                uint64_t *offset)
{
    const struct term *thread = context->history->replay.thread_pointer, *base = address->base;
    uint64_t added = 0;

    if (base && base->kind == TERM_SUM) {
        const struct term *own = base->left->base == thread ? base->left : base->right;
        if (own->base != thread ||
            !fixed_value(context, own == base->left ? base->right : base->left, &added))
            return false;
        added += (uint64_t)own->offset;
        base = thread;
    }
    *offset = added + (uint64_t)address->offset;
    return base == thread;
}

/* A library asks __tls_get_addr(), with the address of a module's number and an offset. */
static bool from_thread_local_call(const struct naming_context *context, const struct term *address,
                                   uint64_t *offset)
{
    const struct history *history = context->history;
    const struct arch *arch = history->replay.arch;
    const struct term *result = address->base;
    const char *name = result && result->kind == TERM_RESULT
                           ? called_function(context, result->moment, result->right).name
                           : NULL;
    uint64_t pair;

    if (!name || !strstr(name, "__tls_get_addr"))
        return false;
    unsigned argument =
        arch->argument_register_count ? arch->argument_registers[0] : arch_result_register(arch);
    if (!fixed_value(context, history->moments[result->moment].registers[argument], &pair) ||
        !tracer_read(history->replay.tracer, pair + history->replay.word_size,
                     history->replay.word_size, offset))
        return false;
    *offset += arch->tls.musl_bias + (uint64_t)address->offset;
    return true;
}

/* The offset within the thread-local block of the function's own module. */
static bool thread_local_offset(const struct naming_context *context, struct module *module,
                                const struct term *address, uint64_t *offset)
{
    struct module_map *map = context->inquiry->unwinder->map;
    size_t thread = context->inquiry->scene->thread;
    uint64_t pointer = 0, block;

    if (from_thread_local_call(context, address, offset))
        return true;
    if (!from_thread_pointer(context, address, offset) ||
        !(module->is_program ? thread_local_program_offset(map, (int64_t *)&block)
                             : thread_pointer(map, thread, &pointer) &&
                                   thread_local_block(map, thread, module, &block)))
        return false;
    *offset += pointer - block;
    return true;
}

static bool find_thread_local_symbol(struct global_search *search)
{
    struct image *image = search->view->image;
    struct symbol_source source;

    for (size_t i = 0, count = symbol_source_find(image->binary, image_debug_file(image), &source)
                                   ? source.count
                                   : 0;
         i < count; i++) {
        struct elf_symbol symbol = symbol_source_get(&source, i);
        if (symbol.type == STT_TLS && symbol.section != SHN_UNDEF &&
            search->address - symbol.value < symbol.size) {
            search->symbol = symbol_source_name(&source, &symbol);
            search->symbol_start = symbol.value;
            search->symbol_size = symbol.size;
            return true;
        }
    }
    return false;
}

/* A pointer that happens to lead to a global is not written as that. But a register that finds the
 * module's data may have been set where the history does not reach. */
static bool may_be_fixed(const struct naming_context *context, const struct term *address)
{
    const struct term *base = address->base;
    const struct arch *arch = context->history->replay.arch;

    if (base && base->kind == TERM_ENTRY)
        return arch->argument_register_count &&
               !memchr(arch->argument_registers, (int)base->amount, arch->argument_register_count);
    return !base || is_address_slot(context, base) ||
           (!base->is_stack && (base->kind == TERM_MERGED || base->kind == TERM_UNKNOWN));
}

static bool locate_global(const struct naming_context *context, const struct term *address,
                          int64_t offset, struct global_search *search)
{
    struct module_map *map = context->inquiry->unwinder->map;
    unsigned word_size = context->history->replay.word_size;
    struct symbol symbol;
    uint64_t value;

    if (thread_local_offset(context, search->view->module, address, &value)) {
        search->is_thread_local = true;
        search->address = low_bytes(value + (uint64_t)offset, word_size);
        return find_thread_local_symbol(search);
    }
    if (!may_be_fixed(context, address) || !fixed_value(context, address, &value))
        return false;
    value = low_bytes(value + (uint64_t)offset, word_size);
    struct module *module = module_map_find(map, value);
    struct image *image = module_image(map, module);
    if (!image)
        return false;
    search->address = value - search->view->module->bias;
    if (symbol_table_find(image_symbols(image), value - module->bias, &symbol)) {
        search->symbol = symbol.name;
        search->symbol_start = symbol.address + module->bias - search->view->module->bias;
        search->symbol_size = symbol.size;
    }
    return true;
}

bool spell_global(const struct spelling *spelling, const struct term *address,
                  struct displacement displacement, struct expression *out)
{
    const struct naming_context *context = spelling->context;
    struct view *view = view_at_moment(context, spelling->moment);
    struct global_search search = {view};
    const struct level *level = view_level(context, view, spelling->level);

    if (!level || !locate_global(context, address, displacement.offset, &search))
        return false;
    for (size_t i = 0; search.is_thread_local && i < level->variable_count; i++)
        visit_global(&level->variables[i], &search);
    if (view->unit && !search.found.name)
        unit_visit_globals(view->unit, visit_global, &search);
    if (view->unit && search.found.name) {
        *out = expression_in(view, type_of(view->unit->info, search.found.die));
        displacement.offset = (int64_t)search.offset;
        /* A subscript that comes from a register's value would be the program's data. */
        bool is_from_code =
            search.is_thread_local || !address->base || address->base->kind == TERM_LOAD;
        return expression_append(out, "%s", search.found.name) &&
               expression_select(out, displacement) && (is_from_code || !strchr(out->text, '['));
    }
    /* With no type, only a whole variable can be named. */
    const char *name =
        search.symbol ? readable_name(search.symbol, &context->inquiry->tracer.arena) : NULL;
    *out = expression_in(view, (struct type){0});
    return name && !is_library_name(name) && is_identifier(name, strcspn(name, ":")) &&
           search.address == search.symbol_start && search.symbol_size == displacement.size &&
           !displacement.index_count && expression_append(out, "%s", name);
}
