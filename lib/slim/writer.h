/* Writes a slim core. */
#pragma once

#include "lib/frames/model.h"

/* As inquest_write_slim(). `last_words` may be NULL; they are kept even if the environment has the
 * same text. */
bool slim_write(struct frame_model *model, const char *last_words, const struct inquest_test *test,
                bool (*write)(void *context, const void *data, size_t size), void *context,
                struct inquest_error *error);
