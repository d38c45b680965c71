/* A frame's variables as text. */
#pragma once

#include "report/json_value.h"
#include "report/render/terminal.h"

/* Each takes a line, or if its members do not fit in `width`, a line for each of those. */
void variables_write_text(const struct terminal *terminal, json_object *variables, size_t width);
