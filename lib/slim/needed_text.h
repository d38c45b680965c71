/* The text that a report or a debugger needs, and that a slim core keeps even if an environment
 * variable has the same text. */
#pragma once

#include "lib/slim/secrets.h"
#include "lib/slim/selection.h"

/* `last_words` may be NULL. */
void needed_text_add(struct secrets *secrets, const struct frame_model *model,
                     const char *last_words, const struct selection *selection);
