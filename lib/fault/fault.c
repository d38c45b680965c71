#include "lib/fault/inquiry.h"

static bool find_mapping(void *map, uint64_t address, struct segment *mapping)
{
    return fault_find_mapping(map, address, mapping);
}

/* The address, less the instruction's own offset and index. */
static uint64_t bad_pointer(const struct history *history, uint64_t address)
{
    uint64_t value;

    for (struct way way = way_start(history); way.term && way.role == ROLE_POINTER;
         way_step_back(history, &way))
        if (!way.term->left && history_value(history, way.term, SURE, &value))
            return value;
    return address;
}

static void describe_operands(struct inquiry *inquiry)
{
    struct history *history =
        inquiry->request.graph ? history_create(&inquiry->request, &(struct choices){0}) : NULL;
    uint64_t address = inquiry->fault->address;

    if (history)
        access_blame_register(inquiry, history);
    if (inquiry->fault->has_address)
        address_classify(inquiry, history ? bad_pointer(history, address) : address);
    history_destroy(history);
}

static void follow_trail(void *inquiry)
{
    trail_follow(inquiry);
}

const struct inquest_fault *fault_explain(const struct fault_scene *scene, bool with_trail)
{
    struct unwinder *unwinder = scene->model->unwinder;
    struct inquest_fault fault = {0};
    struct inquiry inquiry = {scene, unwinder, {&unwinder->code, find_mapping}, .fault = &fault};
    bool is_found = access_find(&inquiry);

    if (is_found)
        describe_operands(&inquiry);
    if (is_found && with_trail && inquiry.request.graph) {
        dwarf_try(follow_trail, &inquiry);
        finder_blame(unwinder->map->finder, NULL);
    }
    table_deinit(&inquiry.graphs);
    table_deinit(&inquiry.views);
    tracer_deinit(&inquiry.tracer);
    return is_found ? arena_copy(&unwinder->arena, &fault, sizeof fault) : NULL;
}
