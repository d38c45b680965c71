/* What a slim core must hide of the process's environment. */
#pragma once

#include "lib/slim/secrets.h"
#include "lib/slim/selection.h"

struct environment {
    struct span initial;    /* the strings that the process started with */
    struct secrets secrets; /* those, and the ones that it has set since */
};

/* Make the selection first, since it keeps all memory that has been read. */
bool environment_init(struct environment *environment, const struct frame_model *model,
                      const char *last_words, const struct selection *selection,
                      struct inquest_error *error);
void environment_deinit(struct environment *environment);
