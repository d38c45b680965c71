/* While a report is parsed, makes one object serve for all frames that have the same text, as it
 * does in a report that is made from a core. A parsed frame takes 2 KiB, and threads repeat most.
 */
#pragma once

#include "report/json_value.h"

/* A zeroed one is empty. */
struct repeated_frames {
    json_object *by_text;
    json_object *list; /* the frames that the piece before this one was to add to, or NULL */
    size_t count;      /* of them, before that piece */
    char text[1024];   /* of that piece */
};

/* Call it before each call of the tokener. It takes the frames at the start of the text that it has
 * seen before, and returns their size. If that is 0, the tokener is to get `*piece` bytes. */
size_t repeated_frames_take(struct repeated_frames *self, const json_tokener *tokener,
                            const char *text, size_t size, size_t *piece);
void repeated_frames_deinit(struct repeated_frames *self);
