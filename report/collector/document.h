/* JSON from the network, parsed within bounded memory. */
#pragma once

#include "lib/inquest.h"
#include "report/json_value.h"
#include "report/upload/buffer.h"

struct document {
    json_object *root;
    bool is_large;
};

/* A tree takes some ten times the room of its text, so only one large document exists at a time:
 * this waits for any other to go. */
bool document_parse(struct document *document, const struct buffer *text,
                    struct inquest_error *error);
void document_deinit(struct document *document);
