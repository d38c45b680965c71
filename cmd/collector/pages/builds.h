/* The page of builds whose files are missing, and the part of other pages that offers cores. */
#pragma once

#include "report/json_value.h"

#define BUILDS_URL "/builds"

/* `list` is as in the API. */
void page_write_builds(FILE *out, json_object *list, const char *own_url, bool needs_token);
/* Nothing if there are none. */
void page_write_cores(FILE *out, json_object *cores);
