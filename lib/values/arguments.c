#include "lib/values/arguments.h"

#include "lib/frames/declaration.h"
#include "lib/values/value.h"

struct argument_search {
    struct frame_model *model;
    const struct inquest_named_frame *named;
    size_t index;
    void *bytes; /* NULL if it is wanted as a number */
    uint64_t size, number;
    bool is_found;
};

static void read_argument(void *context)
{
    struct argument_search *search = context;
    struct value_frame *frame = value_frame_get(search->model, search->named);
    uint64_t size;

    if (!frame || search->index >= frame->site->variable_count ||
        !frame->site->variables[search->index].variable.is_argument)
        return;
    struct typed_value value = value_of_placed(frame, &frame->site->variables[search->index]);
    search->is_found = search->bytes ? !value_size(&value, &size) && size == search->size &&
                                           !value_read(&value, search->bytes, size)
                                     : !value_number(&value, &search->number);
}

/* This comes from the name cache, and so can spare the opening of the DWARF. */
static bool is_past_last_argument(const struct argument_search *search)
{
    struct function_place place = function_place_of(search->model, search->named);
    const struct naming *naming = place.image ? image_symbolize(place.image, place.address) : NULL;

    return naming && !naming->rivals && search->index >= declaration_at(place).argument_count;
}

static bool find_argument(struct argument_search *search)
{
    if (search->named->kind > INQUEST_FRAME_INLINED || is_past_last_argument(search))
        return false;
    bool is_found = dwarf_try(read_argument, search) && search->is_found;

    finder_blame(search->model->unwinder->map->finder, NULL);
    return is_found;
}

bool frame_argument_number(struct frame_model *model, const struct inquest_named_frame *frame,
                           size_t index, uint64_t *number)
{
    struct argument_search search = {model, frame, index};

    if (!find_argument(&search))
        return false;
    *number = search.number;
    return true;
}

bool frame_argument_bytes(struct frame_model *model, const struct inquest_named_frame *frame,
                          size_t index, void *bytes, size_t size)
{
    return find_argument(&(struct argument_search){model, frame, index, bytes, size});
}
