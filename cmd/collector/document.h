/* A report from the network, parsed within bounded memory. A tree takes ten times the room of its
 * text, and nearly all of a large one is threads: so those can be parsed one at a time. */
#pragma once

#include "lib/base/buffer.h"
#include "lib/inquest.h"
#include "report/json_value.h"

struct document {
    json_object *root;
    size_t threads_left_out; /* of the root, and not yet taken */
    const char *text, *end;
    const char *next_thread; /* the comma before it */
    bool is_large;
};

/* The root has the first thread, and as many more as fit in `room` bytes. `text` must outlive the
 * document. Only one large document exists at a time: this waits for any other to go. */
bool document_parse(struct document *document, const struct buffer *text, size_t room,
                    struct inquest_error *error);
/* The next of those left out, for the caller to put. NULL if it is not valid JSON. */
json_object *document_take_thread(struct document *document, struct inquest_error *error);
void document_deinit(struct document *document);
