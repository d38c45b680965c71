/* A frame's variables as Sentry's `vars`. */
#pragma once

#include "report/json_value.h"

void sentry_add_vars(json_object *vars, json_object *variables);
