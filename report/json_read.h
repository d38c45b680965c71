/* Reading JSON that was written earlier, or by someone else. */
#pragma once

#include "report/check.h"

enum { MAX_DOCUMENT_SIZE = 1 << 30 };

json_object *json_parse(const char *text, size_t size, struct inquest_error *error);

/* The visitor borrows the document. To refuse it, it sets the error and returns false; the kind
 * NOT_A_CORE means that inquest did not write it. */
typedef bool json_visitor(void *context, json_object *document, struct inquest_error *error);

/* Visits each document, through any compression: one, several in a row or on a line each, or the
 * elements of an array. False if any was refused or could not be read; the error is NOT_A_CORE only
 * if nothing there is ours. */
bool json_read_each(const struct inquest_reader *reader, json_visitor *visit, void *context,
                    struct inquest_error *error);
bool json_read_each_fd(int fd, json_visitor *visit, void *context, struct inquest_error *error);
bool json_read_each_file(const char *path, json_visitor *visit, void *context,
                         struct inquest_error *error);

/* The same, where there must be just one. */
json_object *json_read_file(const char *path, struct inquest_error *error);
