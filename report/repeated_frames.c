#include "report/repeated_frames.h"

#include <string.h>

/* Reports of more distinct frames than this gain little, and the texts would add to their memory.
 */
enum { MAX_TEXTS = 1 << 16 };

static bool is_in_member(const struct json_tokener_srec *object, const char *key)
{
    return object->obj_field_name && strcmp(object->obj_field_name, key) == 0;
}

/* The thread's list of frames, if the tokener is just after its bracket or one of its commas.
 * json-c has no call for that; its stack holds the containers that are still open. */
static json_object *list_awaiting_frame(const json_tokener *tokener)
{
    const struct json_tokener_srec *open = tokener->stack;

    return tokener->depth == 3 && is_in_member(&open[0], "threads") &&
                   is_in_member(&open[2], "frames") && open[3].state == json_tokener_state_eatws &&
                   (open[3].saved_state == json_tokener_state_array ||
                    open[3].saved_state == json_tokener_state_array_after_sep)
               ? open[3].current
               : NULL;
}

static size_t size_through(const char *text, size_t size, const char *end)
{
    const char *found = memmem(text, size, end, strlen(end));
    return found ? (size_t)(found - text) + strlen(end) : size;
}

/* A piece is kept only if the tokener made exactly one frame and a comma of it. */
static void remember_last_piece(struct repeated_frames *self, json_object *list)
{
    if (!list || list != self->list || json_count(list) != self->count + 1 ||
        !(self->by_text = self->by_text ?: json_object_new_object()) ||
        json_object_object_length(self->by_text) == MAX_TEXTS)
        return;
    json_object *frame = json_object_get(json_object_array_get_idx(list, self->count));
    if (json_object_object_add(self->by_text, self->text, frame) != 0)
        json_object_put(frame);
}

size_t repeated_frames_take(struct repeated_frames *self, const json_tokener *tokener,
                            const char *text, size_t size, size_t *piece)
{
    json_object *list = list_awaiting_frame(tokener);

    remember_last_piece(self, list);
    self->list = NULL;
    *piece = !is_in_member(tokener->stack, "threads") ? size_through(text, size, "\"threads\":")
                                                      : size_through(text, size, list ? "}," : "[");
    /* Until the tokener has seen a comma itself, it would let a bracket follow one that was taken.
     */
    if (!list || !json_count(list) || *piece >= sizeof self->text || memchr(text, '\0', *piece))
        return 0;
    *(char *)mempcpy(self->text, text, *piece) = '\0';
    if (json_append(list, json_object_get(json_object_object_get(self->by_text, self->text))))
        return *piece;
    self->list = list;
    self->count = json_count(list);
    return 0;
}

void repeated_frames_deinit(struct repeated_frames *self)
{
    json_object_put(self->by_text);
}
