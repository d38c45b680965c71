#include "lib/dwarf/globals.h"

#include "lib/base/text.h"
#include "lib/dwarf/expression.h"
#include "lib/dwarf/reference.h"
#include "lib/dwarf/scopes.h"
#include "lib/elf/symbol_table.h"

struct walk {
    struct unit *unit;
    bool (*visit)(const struct global_die *global, void *context);
    void *context;
};

/* Thread-local storage is an offset, and then an operation that takes it. */
static bool is_thread_local(struct bytes code)
{
    unsigned operation = expression_take_operation(&code);

    if (operation == DW_OP_const4u || operation == DW_OP_const8u)
        bytes_skip(&code, operation == DW_OP_const4u ? 4 : 8);
    else if (operation == DW_OP_addr)
        bytes_skip(&code, code.format.word_size);
    else if (operation == DW_OP_constx)
        bytes_uleb(&code);
    else
        return false;
    operation = bytes_u8(&code);
    return operation == DW_OP_form_tls_address || operation == DW_OP_GNU_push_tls_address;
}

static enum global_storage find_storage(struct global_die *global)
{
    struct location location = variable_location(global->unit, global->die, 0);
    struct location_piece piece = {0};

    if (location.kind == LOCATION_NONE)
        return die_has(&global->die, DW_AT_declaration) ? STORAGE_DECLARED : STORAGE_NONE;
    if (!location_next_piece(&location, &piece) || piece.kind != PIECE_MEMORY || piece.bit_size)
        return STORAGE_COMPUTED;
    if (is_thread_local(piece.code))
        return STORAGE_THREAD;
    if (piece.base != PIECE_BASE_MODULE)
        return STORAGE_COMPUTED;
    global->address = (uint64_t)piece.offset & word_mask(piece.code.format);
    /* A linker leaves this address to what it has thrown away. */
    return global->address ? STORAGE_STATIC : STORAGE_NONE;
}

/* A local can have a fixed address too: that of the global which it is a copy of. */
static bool is_static_of_function(const struct global_die *global)
{
    struct symbol symbol;

    return global->storage == STORAGE_THREAD ||
           (global->storage == STORAGE_STATIC &&
            symbol_table_find(image_symbols(global->unit->info->image), global->address, &symbol) &&
            strstr(symbol.name, global->name));
}

static bool visit_variable(const struct walk *walk, Dwarf_Die die, Dwarf_Die function)
{
    struct global_die global = {walk->unit, die, function};

    /* Most locals have a list of locations, which need not be read. */
    if ((function.addr && die_block(walk->unit->info, &die, DW_AT_location).failed) ||
        !die_inherit(walk->unit->info, &die, DW_AT_name) ||
        !(global.name = die_string(walk->unit->info, &die, DW_AT_name)))
        return true;
    global.storage = find_storage(&global);
    return (function.addr && !is_static_of_function(&global)) ||
           walk->visit(&global, walk->context);
}

static bool visit_children(const struct walk *walk, Dwarf_Die *parent, Dwarf_Die function,
                           int depth)
{
    Dwarf_Die die;

    FOR_EACH_CHILD (die, parent) {
        int tag = dwarf_tag(&die);
        bool is_scope = tag == DW_TAG_namespace || tag == DW_TAG_module ||
                        tag == DW_TAG_subprogram || tag == DW_TAG_class_type ||
                        tag == DW_TAG_structure_type || tag_is_block(tag);
        if (tag == DW_TAG_variable && !visit_variable(walk, die, function))
            return false;
        if (is_scope && depth < MAX_DIE_NESTING &&
            !visit_children(walk, &die, tag == DW_TAG_subprogram ? die : function, depth + 1))
            return false;
    }
    return true;
}

void image_visit_globals(struct image *image,
                         bool (*visit)(const struct global_die *global, void *context),
                         void *context)
{
    struct walk walk = {NULL, visit, context};

    /* Asking for any address opens the DWARF. */
    debug_info_unit(image, 0);
    for (uint64_t offset = 0;
         image->debug_info && (walk.unit = debug_info_next_unit(image->debug_info, &offset));)
        if (!visit_children(&walk, &walk.unit->root, (Dwarf_Die){0}, 0))
            return;
}

const char *global_qualified_name(const struct global_die *global)
{
    struct debug_info *info = global->unit->info;
    Dwarf_Die die = global->die;
    const char *name = scope_name(info, die).text ?: global->name,
               *function = global->function.addr ? scope_name(info, global->function).text : NULL;

    /* Rust's thread_local! keeps the value in a static within its own closures. A C++ name may end
     * in a tag such as "[abi:cxx11]". */
    const char *closure = global->storage == STORAGE_THREAD ? strstr(name, "::{") : NULL;
    const char *end = die_language(&die) == DW_LANG_Rust ? closure : strrchr(name, '[');
    if (end && (end == closure || (text_starts_with(end, "[abi:") && !strstr(end, "::"))))
        return arena_format(&info->image->arena, "%.*s", (int)(end - name), name);
    return function && !strstr(name, "::")
               ? arena_format(&info->image->arena, "%s::%s", function, name)
               : name;
}

struct inquest_location global_declaration(const struct global_die *global, struct arena *arena)
{
    struct debug_info *info = global->unit->info;
    struct unit *unit = global->unit;
    Dwarf_Die die = global->die;

    /* After link-time optimisation, only the unit that it came from has its file. */
    if (die_inherit(info, &die, DW_AT_decl_file) && die.cu != global->die.cu)
        unit = debug_info_unit_of_die(info, die);
    return (struct inquest_location){
        .file =
            unit ? line_table_path(&unit->lines, scope_declaration(info, die).file, arena) : NULL,
        .line = (unsigned)scope_declaration(info, global->die).line};
}
