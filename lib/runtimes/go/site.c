#include "lib/runtimes/go/site.h"

static const struct {
    const char *name;
    enum role role;
} roles[] = {
    {"runtime.sigpanic", INJECTED},
    {"runtime.asyncPreempt", INJECTED},
    {"runtime.debugCallV2", INJECTED},
    {"runtime.goexit", PLANTED},
    {"runtime.systemstack_switch", PLANTED},
    {"runtime.sigtramp", CALLED_FROM_C},
    {"sigtramp", CALLED_FROM_C},
    {"crosscall2", CALLED_FROM_C},
    {"runtime.systemstack", RUNS_ON_SYSTEM_STACK},
    {"runtime.morestack", GROWS_STACK},
    {"runtime.asmcgocall", CALLS_C},
    {"runtime.cgocallback", CALLS_BACK},
    {"runtime.mcall", LEAVES_GOROUTINE},
};

/* The frame's size just after the prologue. On some architectures, the tables later add the room
 * that is taken for C, though that room is on the other stack. */
static uint64_t first_frame_size(const struct go_module *tables, uint64_t entry)
{
    struct go_function function = {0};

    for (uint64_t offset = 0; offset < SWITCH_SIZE && !function.frame_size; offset++)
        if (!go_function_at(tables, entry + offset, &function))
            return 0;
    return function.frame_size;
}

struct go_site go_site_at(struct go *go, uint64_t address)
{
    struct unwinder *unwinder = go->runtime.unwinder;
    struct go_site *known = table_get(&go->sites, address), site = {NOT_GO};
    struct go_function function;

    if (known)
        return *known;
    struct module *module = module_map_find(unwinder->map, address);
    struct image *image = module_image(unwinder->map, module);
    if (image && go_function_at(image_go_tables(image), address - module->bias, &function)) {
        site = (struct go_site){ORDINARY, function.frame_size,
                                function.entry == address - module->bias, function.is_outermost,
                                function.writes_sp};
        for (size_t i = 0; i < LENGTH(roles); i++)
            if (strcmp(function.name, roles[i].name) == 0)
                site.role = roles[i].role;
        if (site.role == CALLS_C && site.frame_size)
            site.frame_size = first_frame_size(image_go_tables(image), function.entry);
    }
    if ((known = arena_copy(&unwinder->arena, &site, sizeof site)))
        table_put(&go->sites, address, known);
    return site;
}

struct go_site go_site_of(struct go *go, const struct frame *frame)
{
    return go_site_at(go, frame_lookup_address(go->runtime.unwinder, frame));
}
