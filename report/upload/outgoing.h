/* A report as it may leave the host. */
#pragma once

#include "report/json_value.h"
#include "report/upload/buffer.h"

/* The copy names a host, and has no command line unless `with_arguments`: that can hold secrets. Of
 * a privileged process it never has one, nor registers, last words or anything that quotes either.
 * False when out of memory. */
bool outgoing_serialize(json_object *report, bool with_arguments, struct buffer *json);
