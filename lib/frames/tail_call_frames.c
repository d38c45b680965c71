#include "lib/frames/tail_call_frames.h"

#include "lib/frames/tail_calls.h"

#include <xxhash.h>

struct frame_run {
    size_t count;
    struct inquest_named_frame frames[]; /* with no thread or machine frame yet */
};

static struct image *open_module(const void *context, size_t index, const char **path)
{
    struct module_map *map = (struct module_map *)context;

    *path = map->modules.items[index]->info.path;
    return module_peek_image(map, map->modules.items[index]);
}

static struct module *module_with(struct module_map *map, const struct image *image)
{
    ARRAY_FOR_EACH (module, &map->modules)
        if (((*module)->image == image || (*module)->peeked_image == image) && !(*module)->original)
            return module_image_for_names(map, *module) == image ? *module : NULL;
    return NULL;
}

static struct frame_run *find_run(struct frame_model *model, const struct inquest_frame *callee)
{
    struct module_map *map = model->unwinder->map;
    struct arena *arena = &model->unwinder->arena;
    struct linked_images images = {map->program ? map->program->info.path : NULL,
                                   map->modules.count, open_module, map};
    struct code_place places[MAX_CODE_PLACES];
    struct tail_calls calls = {.count = 0};

    if (frames_to_places(map, callee, 2, places) == 2)
        tail_calls_between(&images, places, &calls);
    struct frame_run *run =
        arena_allocate(arena, 1, sizeof *run + calls.count * sizeof *run->frames);
    for (size_t i = 0; run && i < calls.count; i++) {
        const struct tail_call *call = &calls.frames[i];
        const struct module *module = module_with(map, call->jump.image);
        const struct inquest_location *location =
            arena_copy(arena, &call->location, sizeof *location);
        if (!module || !location)
            return run;
        run->frames[i] = (struct inquest_named_frame){INQUEST_FRAME_TAIL_CALL, .location = location,
                                                      .module = &module->info,
                                                      .jump = module->bias + call->jump.address};
    }
    if (run)
        run->count = calls.count;
    return run;
}

/* Frame pointers and the scan can pass over a frame, which would then look like a tail call. */
static bool is_surely_caller(const struct inquest_frame *caller)
{
    return caller->trust < INQUEST_TRUST_FRAME_POINTER && !caller->after_guess &&
           caller->lookup_address != caller->pc && !caller->not_code && !caller[-1].not_code &&
           !caller[-1].signal_trampoline;
}

void add_tail_call_frames(struct frame_model *model, unsigned thread,
                          const struct inquest_frame *caller)
{
    if (!is_surely_caller(caller))
        return;
    uint64_t pair[] = {caller[-1].lookup_address, caller->lookup_address},
             key = XXH3_64bits(pair, sizeof pair);
    struct frame_run *run = table_get(&model->tail_calls, key);

    if (!run && (run = find_run(model, caller - 1)))
        table_put(&model->tail_calls, key, run);
    for (size_t i = 0; run && i < run->count; i++) {
        struct inquest_named_frame frame = run->frames[i];
        frame.thread = thread;
        frame.machine = caller;
        ARRAY_PUSH(&model->scratch, frame);
    }
}
