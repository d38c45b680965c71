/* A frame's variables as text. */
#pragma once

#include "lib/base/table.h"
#include "report/render/terminal.h"
#include "report/variables.h"

/* Each takes a line, or if its members do not fit in `width`, a line for each of those. An object
 * that takes several lines is shown once in a stack: `shown_objects` starts empty, and keeps them.
 */
void variables_write_text(const struct terminal *terminal, json_object *variables, size_t width,
                          int64_t frame_number, struct table *shown_objects);

/* The value on one line, with no more members once it is past `room`. It is not escaped for any
 * output. The caller frees it. */
char *variable_value_text(const struct variable_fields *variable, size_t room);
