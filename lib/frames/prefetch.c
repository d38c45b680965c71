/* Naming all stacks at once, so that debug files are inflated while other work goes on. */
#include "lib/frames/model.h"

struct request {
    struct image *image;
    uint64_t address;
    bool is_slow;
};

struct requests {
    struct table seen;
    ARRAY(struct request) list;
};

static void request(struct requests *requests, struct module_map *modules,
                    const struct inquest_frame *frame)
{
    uint64_t address = frame->lookup_address;

    if (frame->not_code || table_get(&requests->seen, address) ||
        !table_put(&requests->seen, address, requests))
        return;
    struct module *module = module_map_find(modules, address);
    struct image *image = module_image(modules, module);
    /* Listed first, because the threads that image_expect() starts end only when it is named. */
    if (image && ARRAY_PUSH(&requests->list, (struct request){image, address - module->bias}))
        requests->list.items[requests->list.count - 1].is_slow =
            image_expect(image, address - module->bias);
}

void frame_model_prefetch(struct frame_model *model)
{
    struct module_map *modules = model->unwinder->map;
    const struct notes *notes = &modules->snapshot->notes;
    struct requests requests = {0};

    /* Where the threads are is known before any is unwound, and is mostly the C library. */
    for (size_t i = 0; i < notes->thread_count; i++) {
        struct inquest_cursor cursor;
        cursor_init(&cursor, model->unwinder, &notes->threads[i]);
        struct inquest_frame innermost = cursor_frame(&cursor);
        request(&requests, modules, &innermost);
    }
    for (size_t i = 0; i < notes->thread_count; i++) {
        const struct inquest_stack *stack = frame_model_stack(model, i);
        for (size_t j = 0; stack && j < stack->count; j++)
            request(&requests, modules, &stack->frames[j]);
    }
    for (int slow = 0; slow < 2; slow++)
        ARRAY_FOR_EACH (each, &requests.list)
            if (each->is_slow == slow)
                image_symbolize(each->image, each->address);
    table_deinit(&requests.seen);
    free(requests.list.items);
}
