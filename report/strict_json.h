/* json-c 0.18, as in Debian 13 and Fedora 42, refuses every byte outside ASCII when it is strict.
 */
#pragma once

#include <json.h>

/* json-c 0.14, as in RHEL 9, lets text follow a document only when it is not strict at all. */
#ifdef JSON_TOKENER_ALLOW_TRAILING_CHARS
#define STRICT_JSON_SEQUENCE (JSON_TOKENER_STRICT | JSON_TOKENER_ALLOW_TRAILING_CHARS)
#else
#define STRICT_JSON_SEQUENCE 0
#endif

/* json_tokener_parse_ex() without that fault. The tokener's flags are JSON_TOKENER_STRICT, or
 * STRICT_JSON_SEQUENCE for one document after another. */
json_object *json_parse_strictly(json_tokener *tokener, const char *text, int size);
