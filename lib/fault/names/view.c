#include "lib/fault/names/view.h"

#include "lib/base/libc_names.h"
#include "lib/base/text.h"
#include "lib/frames/state.h"

enum { MAX_HOLDERS = 2 * MAX_VARIABLES };

bool is_library_name(const char *name)
{
    static const char *const prefixes[] = {
        "__", "_mm", "std::", "core::", "alloc::", "<std::", "<core::", "<alloc::", NULL};

    return name && text_find_prefix(name, prefixes);
}

/* The debug information of the C and C++ libraries may be installed, but it is large, and tells
 * nothing of the caller's bug. */
static bool is_library_module(const struct module *module)
{
    static const char *const prefixes[] = {"libm.so",      "libstdc++.so", "libc++.so",
                                           "libc++abi.so", "libgcc_s.so",  NULL};
    const char *path = module->info.path;

    return path && (path_is_libc(path) || text_find_prefix(basename(path), prefixes));
}

/* Where functions share their code, only the frame's callers tell which of them ran. */
static const struct naming *naming_in_frame(const struct naming_context *context,
                                            const struct view *view)
{
    const struct naming *naming = image_symbolize(view->image, view->address);
    const struct inquest_named_frame *frame = inquiry_named_frame(context->inquiry, context->frame);
    struct frame_scopes scopes;

    if (!naming || !naming->next_folded)
        return naming;
    if (!frame || !frame_state_scopes(context->inquiry->scene->model, frame, &scopes))
        return NULL;
    while (naming && !(naming->function && naming->function->die.addr == scopes.function.addr))
        naming = naming->next_folded;
    return naming;
}

static void read_view(const struct naming_context *context, struct view *view)
{
    const struct naming *naming = naming_in_frame(context, view);
    struct folded_function function =
        naming ? naming_function(naming, view->image) : (struct folded_function){0};
    Dwarf_Die scopes[MAX_SCOPES];
    size_t count =
        function.die.addr ? function_scopes(function.unit, function.die, view->address, scopes) : 0;

    /* Go's functions keep none of the conventions that a history relies on. */
    if (!naming ||
        (count && (count != naming->count || dwarf_srclang(&function.unit->root) == DW_LANG_Go)) ||
        !(view->levels =
              arena_allocate(&context->inquiry->tracer.arena, naming->count, sizeof *view->levels)))
        return;
    view->unit = count ? function.unit : NULL;
    view->count = naming->count;
    for (size_t i = 0; i < view->count; i++)
        view->levels[i] = (struct level){
            count ? scopes[count - 1 - i] : (Dwarf_Die){0}, &naming->locations[i],
            !naming->locations[i].function || is_library_name(naming->locations[i].function)};
}

static struct view *view_at(const struct naming_context *context, uint64_t address)
{
    static struct view empty;
    struct inquiry *inquiry = context->inquiry;
    struct view *view = table_get(&inquiry->views, address);

    if (view)
        return view;
    if (!(view = ARENA_NEW(&inquiry->tracer.arena, struct view)) ||
        !table_put(&inquiry->views, address, view))
        return &empty;
    view->module = module_map_find(inquiry->unwinder->map, address);
    if (view->module && !is_library_module(view->module))
        view->image = module_image_for_names(inquiry->unwinder->map, view->module);
    if (view->module && view->image) {
        view->address = address - view->module->bias;
        read_view(context, view);
    }
    return view;
}

struct view *view_at_moment(const struct naming_context *context, size_t moment)
{
    return view_at(context, arch_code_address(context->history->replay.arch,
                                              context->history->moments[moment].node->address));
}

struct view *view_now(const struct naming_context *context)
{
    const struct history_request *request = context->history->request;
    uint64_t address = arch_code_address(context->history->replay.arch, request->end->address);

    return view_at(context,
                   request->is_in_call ? address + request->end->decoded->size - 1 : address);
}

static void read_variables(struct arena *arena, const struct view *view, struct level *level)
{
    struct variable variables[MAX_VARIABLES];
    size_t count =
        scope_variables(view->unit, level->die, view->address, variables, LENGTH(variables));
    ARRAY(struct holder) holders = {0};

    level->variables = arena_copy(arena, variables, count * sizeof *variables);
    level->variable_count = level->variables ? count : 0;
    for (const struct variable *variable = level->variables;
         variable < level->variables + level->variable_count; variable++) {
        struct location location = variable_location(view->unit, variable->die, view->address);
        for (struct location_piece piece = {0};
             holders.count < MAX_HOLDERS && location_next_piece(&location, &piece);)
            if (piece.kind != PIECE_MISSING)
                ARRAY_PUSH(&holders,
                           (struct holder){variable, type_of(view->unit->info, variable->die),
                                           piece, location.is_listed});
    }
    level->holders = holders.count
                         ? arena_copy(arena, holders.items, holders.count * sizeof *holders.items)
                         : NULL;
    level->holder_count = level->holders ? holders.count : 0;
    free(holders.items);
}

struct level *view_level(const struct naming_context *context, struct view *view,
                         const struct level *like)
{
    for (struct level *level = view->levels; level && level < view->levels + view->count; level++) {
        if (level->die.addr != like->die.addr)
            continue;
        if (view->unit && !level->is_read)
            read_variables(&context->inquiry->tracer.arena, view, level);
        level->is_read = true;
        return level;
    }
    return NULL;
}
