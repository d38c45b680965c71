/* One thread's frames, in columns. */
#pragma once

#include "report/render/excerpt.h"
#include "report/render/text.h"

/* Returns whether a managed runtime's own frames were left out. */
bool stack_write_text(const struct terminal *terminal, json_object *report, json_object *thread,
                      const struct text_options *options, struct excerpts *excerpts);
