#include "lib/frames/model.h"

#include "lib/frames/tail_call_frames.h"
#include "lib/unwind/runtime.h"
#include "lib/unwind/stack.h"

#include <sys/param.h>

bool frame_model_init(struct frame_model *model, struct unwinder *unwinder)
{
    size_t count = unwinder->map->snapshot->notes.thread_count;

    *model = (struct frame_model){unwinder,
                                  arena_allocate(&unwinder->arena, count, sizeof *model->threads)};
    return model->threads;
}

void frame_model_deinit(struct frame_model *model)
{
    table_deinit(&model->names);
    table_deinit(&model->value_sites);
    table_deinit(&model->value_frames);
    table_deinit(&model->described_objects);
    table_deinit(&model->enum_variants);
    table_deinit(&model->tail_calls);
    free(model->scratch.items);
}

const struct inquest_stack *frame_model_stack(struct frame_model *model, size_t thread)
{
    const struct inquest_stack **stack = &model->threads[thread].stack;
    struct module_map *map = model->unwinder->map;

    if (!*stack) {
        struct frame innermost;
        frame_from_thread(model->unwinder, &map->snapshot->notes.threads[thread], &innermost);
        *stack = stack_walk(model->unwinder, &innermost);
        /* A walk that broke off was most likely heading for the program, so its file is sought
         * too: if that is missing, there will be a warning. */
        if (*stack && (*stack)->end != INQUEST_STEP_OUTERMOST && map->program)
            module_image(map, map->program);
    }
    return shortage_check() ? NULL : *stack;
}

struct image *module_image_for_names(struct module_map *map, struct module *module)
{
    struct image *image = module_image(map, module);

    if (image && module->info.status == INQUEST_MODULE_NOT_NEEDED)
        module->info.status = image_status(image);
    return image;
}

size_t frames_to_places(struct module_map *map, const struct inquest_frame *frames, size_t count,
                        struct code_place places[MAX_CODE_PLACES])
{
    size_t known = 0;

    /* A frame that a signal interrupted made no call. */
    for (; known < MIN(count, MAX_CODE_PLACES) && !frames[known].not_code &&
           (!known || frames[known].lookup_address != frames[known].pc);
         known++) {
        struct module *module = module_map_find(map, frames[known].lookup_address);
        struct image *image = module_image_for_names(map, module);
        if (!image)
            break;
        places[known] = (struct code_place){image, frames[known].lookup_address - module->bias};
    }
    return known;
}

static const struct inquest_location nameless_location;
static const struct inquest_names nameless = {&nameless_location, 1};

struct inquest_names frames_name_first(struct module_map *map, const struct inquest_frame *frames,
                                       size_t count)
{
    struct code_place places[MAX_CODE_PLACES];
    struct inquest_names names;
    size_t known = frames_to_places(map, frames, count, places);
    const struct naming *naming = known ? symbolize_call(places, known, &names) : NULL;

    if (!naming || shortage_check())
        return nameless;
    if (naming->lacking) {
        const struct module *module = module_map_find(map, frames->lookup_address);
        WARN_ABOUT(&map->snapshot->warnings, &module->info);
        warnings_add(&map->snapshot->warnings, "missing-debug-file", LACKING_SPLIT_FILE,
                     naming->lacking, module->info.path);
    }
    return names;
}

/* Threads and recursion repeat addresses, so each is named once. */
static struct inquest_names names_of(struct frame_model *model, const struct inquest_stack *stack,
                                     size_t index)
{
    const struct inquest_frame *frame = &stack->frames[index];
    const struct inquest_names *known =
        frame->not_code ? &nameless : table_get(&model->names, frame->lookup_address);

    if (known)
        return *known;
    struct inquest_names names =
        frames_name_first(model->unwinder->map, frame, stack_run_length(stack, index));
    void *copy = names.is_folded ? NULL : arena_copy(&model->unwinder->arena, &names, sizeof names);
    if (copy)
        table_put(&model->names, frame->lookup_address, copy);
    return names;
}

void frame_model_add_runtime_frame(struct frame_model *model, struct inquest_named_frame frame,
                                   struct inquest_location location)
{
    frame.kind = INQUEST_FRAME_RUNTIME;
    frame.location = arena_copy(&model->unwinder->arena, &location, sizeof location);
    if (frame.location)
        ARRAY_PUSH(&model->scratch, frame);
}

/* Returns whether the machine frame is a runtime's own. */
static bool consult_runtimes(struct frame_model *model, unsigned thread, size_t index,
                             struct inquest_names *names)
{
    bool is_internal = false;

    for (struct runtime *runtime = model->unwinder->runtimes; runtime; runtime = runtime->next)
        if (runtime->name_frame)
            is_internal |= runtime->name_frame(runtime, model, thread, index, names);
    return is_internal;
}

static bool is_internal_location(const struct frame_model *model, const struct inquest_frame *frame,
                                 const struct inquest_location *location, size_t depth)
{
    for (struct runtime *runtime = model->unwinder->runtimes; runtime; runtime = runtime->next)
        if (runtime->is_internal && runtime->is_internal(runtime, frame, location, depth))
            return true;
    return false;
}

void frame_model_name_stack(struct frame_model *model, unsigned thread,
                            struct thread_frames *frames)
{
    const struct inquest_stack *stack = frames->stack;

    model->scratch.count = 0;
    for (size_t i = 0; i < stack->count; i++) {
        struct inquest_names names = names_of(model, stack, i);
        const struct module *module =
            module_map_find(model->unwinder->map, stack->frames[i].lookup_address);
        size_t first_tail_call = model->scratch.count;
        if (i && stack_run_length(stack, i - 1) > 1)
            add_tail_call_frames(model, thread, &stack->frames[i]);
        size_t first_held = model->scratch.count;
        bool is_internal =
            thread != INQUEST_NO_THREAD && consult_runtimes(model, thread, i, &names);
        for (size_t call = first_tail_call; module && call < first_held; call++)
            model->scratch.items[call].is_internal =
                is_internal && model->scratch.items[call].module == &module->info;
        for (const struct inquest_location *at = names.locations;
             at < names.locations + names.count; at++)
            ARRAY_PUSH(&model->scratch,
                       (struct inquest_named_frame){
                           at->inlined ? INQUEST_FRAME_INLINED : INQUEST_FRAME_MACHINE, thread,
                           &stack->frames[i], at, names.same_code_as, module ? &module->info : NULL,
                           .is_internal = is_internal ||
                                          is_internal_location(model, &stack->frames[i], at,
                                                               (size_t)(at - names.locations))});
    }
    for (struct runtime *runtime = model->unwinder->runtimes; runtime; runtime = runtime->next)
        if (runtime->finish_thread)
            runtime->finish_thread(runtime, model, thread);
    frames->count = model->scratch.count;
    if (model->scratch.items)
        frames->named = arena_copy(&model->unwinder->arena, model->scratch.items,
                                   frames->count * sizeof *frames->named);
}

const struct thread_frames *frame_model_thread(struct frame_model *model, size_t thread)
{
    struct thread_frames *frames = &model->threads[thread];

    if (!frames->named && frame_model_stack(model, thread))
        frame_model_name_stack(model, (unsigned)thread, frames);
    return frames->named && !shortage_check() ? frames : NULL;
}
