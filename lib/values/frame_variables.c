#include "lib/values/frame_variables.h"

#include "lib/values/describe.h"

/* Past the first of these totals, variables lose their members. Past the second, they are left out.
 */
enum { MAX_DETAILED_PARTS = 150000, MAX_PARTS = 250000 };

struct frame_description {
    struct frame_model *model;
    const struct inquest_named_frame *named;
    const struct inquest_variable *first;
};

static void warn_of_limit(struct frame_model *model)
{
    warnings_add(&model->unwinder->map->snapshot->warnings, "values-limit",
                 "there are too many values, so later frames show fewer, or none");
}

/* Compilers add a variable for the function's own name. */
static bool is_worth_showing(const char *name)
{
    return name && strcmp(name, "__func__") != 0 && strcmp(name, "__FUNCTION__") != 0 &&
           strcmp(name, "__PRETTY_FUNCTION__") != 0;
}

static void describe_frame(void *context)
{
    struct frame_description *job = context;
    struct frame_model *model = job->model;
    struct value_frame *frame = value_frame_get(model, job->named);
    const struct inquest_variable **link = &job->first;
    struct arena *arena = &model->unwinder->arena;

    if (!frame || (job->first = frame->described))
        return;
    for (size_t i = 0; i < frame->site->variable_count; i++) {
        const struct placed_variable *placed = &frame->site->variables[i];
        size_t allowed = model->described_parts < MAX_DETAILED_PARTS ? MAX_PARTS_PER_VARIABLE : 0,
               parts_left = allowed;
        struct inquest_variable *shown = is_worth_showing(placed->variable.name)
                                             ? ARENA_NEW(arena, struct inquest_variable)
                                             : NULL;
        if (!shown)
            continue;
        struct typed_value value = value_of_placed(frame, placed);
        *shown = (struct inquest_variable){placed->variable.name, type_name(value.type),
                                           .is_argument = placed->variable.is_argument};
        describe_shared(&(struct description){shown, NULL, arena, .parts_left = &parts_left},
                        &value);
        model->described_parts += 1 + allowed - parts_left;
        *link = shown;
        link = &shown->next;
    }
    frame->described = job->first;
    if (model->described_parts >= MAX_DETAILED_PARTS)
        warn_of_limit(model);
}

const struct inquest_variable *frame_describe_variables(struct frame_model *model,
                                                        const struct inquest_named_frame *frame)
{
    struct frame_description job = {model, frame};
    bool is_done = model->described_parts < MAX_PARTS && dwarf_try(describe_frame, &job);

    finder_blame(model->unwinder->map->finder, NULL);
    return is_done ? job.first : NULL;
}
