/* Reading JSON that was written earlier, or by someone else. */
#pragma once

#include "lib/inquest.h"
#include "report/json_value.h"

enum { MAX_DOCUMENT_SIZE = 1 << 30, ID_LENGTH = 32, HASH_LENGTH = 16 };

json_object *json_parse(const char *text, size_t size, struct inquest_error *error);
/* Reads to the end, through any compression. What does not even start as an object is NOT_A_CORE.
 */
json_object *json_read(const struct inquest_reader *reader, struct inquest_error *error);
json_object *json_read_fd(int fd, struct inquest_error *error);
json_object *json_read_file(const char *path, struct inquest_error *error);

/* Is it just so many lower-case hex digits? */
bool is_hex(const char *text, size_t length);

bool schema_check(json_object *document, struct inquest_error *error);
/* Is it a report of a version that this program reads? */
bool report_check(json_object *report, struct inquest_error *error);
