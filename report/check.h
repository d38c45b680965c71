/* Whether a JSON document is one that this release can read. */
#pragma once

#include "lib/inquest.h"
#include "report/json_value.h"

enum { ID_LENGTH = 32, HASH_LENGTH = 16 };

/* Is it just so many lower-case hex digits? */
bool is_hex(const char *text, size_t length);

bool schema_check(json_object *document, struct inquest_error *error);
/* Is it a report of a version that this program reads? */
bool report_check(json_object *report, struct inquest_error *error);
