/* Variables at fixed addresses, and those that each thread has. */
#include "lib/dwarf/expression.h"
#include "lib/elf/demangle.h"
#include "lib/fault/names/spell.h"
#include "lib/values/thread_local.h"

#include <ctype.h>

struct global_search {
    const struct view *view;
    uint64_t address; /* as linked, or within the module's thread-local block */
    bool is_thread_local;
    const char *symbol; /* that holds the address, if any, and where that starts */
    uint64_t symbol_start;

    struct variable found;
    uint64_t offset;
};

static bool thread_local_offset(const struct location_piece *piece, uint64_t *offset)
{
    struct bytes code = piece->code;

    if (!bytes_left(&code) ||
        !IS_AMONG(code.end[-1], DW_OP_form_tls_address, DW_OP_GNU_push_tls_address))
        return false;
    code.end--;
    return expression_evaluate(code, &(struct expression_context){0}, offset);
}

static bool visit_global(const struct variable *variable, void *context)
{
    struct global_search *search = context;
    struct unit *unit = search->view->unit;
    struct location location = variable_location(unit, variable->die, search->view->address);
    struct location_piece piece = {0};
    uint64_t start = search->symbol_start, size;

    if (!location_next_piece(&location, &piece)) {
        Dwarf_Die die = variable->die;
        const char *name = die_string(&die, DW_AT_linkage_name) ?: variable->name;
        if (!search->symbol || !name || strcmp(name, search->symbol) != 0)
            return true;
    } else {
        start = (uint64_t)piece.offset;
        if (piece.kind != PIECE_MEMORY || piece.bit_size ||
            !(search->is_thread_local ? thread_local_offset(&piece, &start)
                                      : piece.base == PIECE_BASE_MODULE) ||
            search->address < start || !type_size(type_of(unit->info, variable->die), &size) ||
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
        if (!isalnum((unsigned char)text[i]) && text[i] != '_')
            return false;
    return length;
}

bool is_address_slot(const struct naming_context *context, const struct term *load)
{
    struct module_map *map = context->inquiry->unwinder->map;
    uint64_t address;

    if (load->kind != TERM_LOAD || !history_value(context->history, load->left, SURE, &address))
        return false;
    struct module *module = module_map_find(map, address);
    struct image *image = module ? module_image(map, module) : NULL;
    const struct elf_section *section = image && image->binary ? image->binary->sections : NULL;
    for (; section && section < image->binary->sections + image->binary->section_count; section++)
        if (address - module->bias - section->address < section->size &&
            section->flags & SHF_ALLOC && section->name &&
            (strncmp(section->name, ".got", 4) == 0 || strcmp(section->name, ".toc") == 0 ||
             strcmp(section->name, ".plt") == 0))
            return true;
    return false;
}

bool fixed_value(const struct naming_context *context, const struct term *term, uint64_t *value)
{
    const struct history *history = context->history;

    return history_value(history, term, SURE, value) ||
           (term->base && is_address_slot(context, term->base) &&
            history_value(history, term, LIKELY, value));
}

/* The thread pointer plus a constant, which may have been loaded. */
static bool thread_local_address(const struct naming_context *context, const struct term *address,
                                 uint64_t *value)
{
    const struct term *thread = context->history->replay.thread_pointer, *base = address->base;
    uint64_t added = 0, pointer;

    if (base && base->kind == TERM_SUM) {
        bool is_left = base->left->base == thread;
        if (!fixed_value(context, is_left ? base->right : base->left, &added))
            return false;
        added += (uint64_t)(is_left ? base->left : base->right)->offset;
        base = (is_left ? base->left : base->right)->base;
    }
    if (base != thread ||
        !thread_pointer(context->inquiry->unwinder->map, context->inquiry->scene->thread, &pointer))
        return false;
    *value = pointer + added + (uint64_t)address->offset;
    return true;
}

static bool locate_global(const struct naming_context *context, const struct term *address,
                          int64_t offset, struct global_search *search, uint64_t *symbol_size)
{
    struct module_map *map = context->inquiry->unwinder->map;
    unsigned word_size = context->history->replay.word_size;
    struct symbol symbol;
    uint64_t value, block;

    if (thread_local_address(context, address, &value)) {
        search->is_thread_local = true;
        if (!thread_local_block(map, context->inquiry->scene->thread, search->view->module, &block))
            return false;
        search->address = low_bytes(value + (uint64_t)offset - block, word_size);
        return true;
    }
    if (term_is_on_stack(address) || !fixed_value(context, address, &value))
        return false;
    value = low_bytes(value + (uint64_t)offset, word_size);
    struct module *module = module_map_find(map, value);
    struct image *image = module ? module_image(map, module) : NULL;
    if (!image)
        return false;
    search->address = value - search->view->module->bias;
    if (symbol_table_find(image_symbols(image), value - module->bias, &symbol)) {
        search->symbol = symbol.name;
        search->symbol_start = symbol.address + module->bias - search->view->module->bias;
        *symbol_size = symbol.size;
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
    uint64_t symbol_size = 0;

    if (!level || !locate_global(context, address, displacement.offset, &search, &symbol_size))
        return false;
    for (size_t i = 0; search.is_thread_local && i < level->variable_count; i++)
        visit_global(&level->variables[i], &search);
    if (view->unit && !search.found.name)
        unit_visit_globals(view->unit, visit_global, &search);
    if (view->unit && search.found.name) {
        *out = expression_in(view, type_of(view->unit->info, search.found.die));
        displacement.offset = (int64_t)search.offset;
        return expression_append(out, "%s", search.found.name) &&
               expression_select(out, displacement);
    }
    /* With no type, only a whole variable can be named. */
    const char *name =
        search.symbol ? readable_name(search.symbol, &context->inquiry->tracer.arena) : NULL;
    *out = expression_in(view, (struct type){0});
    return name && !is_library_name(name) && is_identifier(name, strcspn(name, ":")) &&
           search.address == search.symbol_start && symbol_size == displacement.size &&
           !displacement.index_count && expression_append(out, "%s", name);
}
