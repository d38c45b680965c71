/* Reading JSON that was written earlier, or by someone else. */
#pragma once

#include "lib/inquest.h"
#include "report/json_value.h"

enum { MAX_DOCUMENT_SIZE = 1 << 30 };

json_object *json_parse(const char *text, size_t size, struct inquest_error *error);
json_object *json_read_file(const char *path, struct inquest_error *error);

/* Is it a report of a version that this program reads? */
bool report_check(json_object *report, struct inquest_error *error);
