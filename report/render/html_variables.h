/* A frame's variables as HTML. */
#pragma once

#include "report/json_value.h"

/* Each takes a line, which opens to show its members. */
void html_write_variables(FILE *out, json_object *variables);
