/* Making and reading JSON values. What is unknown is left out: setters skip a NULL, and getters
 * give NULL or 0 for what is absent or of another type, since a stored report is untrusted too. */
#pragma once

#include "lib/base/cleanup.h"

#include <json.h>
#include <stdbool.h>
#include <stdint.h>

/* RHEL 9 has 0.14. */
#if JSON_C_VERSION_NUM < (15 << 8)
#define json_object_new_array_ext(capacity) json_object_new_array()
#endif

#define AUTO_JSON CLEANUP(cleanup_json)

static inline void cleanup_json(json_object **object)
{
    json_object_put(*object);
}

struct optional_address {
    uint64_t value;
    bool is_known;
};

/* As a report writes it; empty if it is unknown. */
struct hex_address {
    char text[sizeof "0x" + 16];
} address_to_hex(struct optional_address address);

/* Invalid UTF-8 becomes U+FFFD. */
json_object *json_text(const char *text);
json_object *json_address(uint64_t address);

/* A value that is held as its JSON text, for those that are many and seldom read. json_get() parses
 * it when it is first read. */
json_object *json_packed(const char *text, size_t length);

/* A new reference to a value that is written as `value` is, in a thirtieth of the memory.
 * json_get() replaces it with the decompressed value; json_expanded() returns a decompressed copy.
 */
json_object *json_compressed(json_object *value);
/* A new reference, to `value` itself if that is not compressed. */
json_object *json_expanded(json_object *value);

/* The key must be a literal. Takes over the value, and returns it. */
json_object *json_set(json_object *object, const char *key, json_object *value);
void json_set_text(json_object *object, const char *key, const char *text);
void json_set_number(json_object *object, const char *key, int64_t number);
/* Left out when false. */
void json_set_flag(json_object *object, const char *key, bool flag);
/* Takes over the value, and returns it. */
json_object *json_append(json_object *array, json_object *value);

json_object *json_get(json_object *object, const char *key);
const char *json_get_text(json_object *object, const char *key);
const char *json_get_text_or(json_object *object, const char *key, const char *fallback);
int64_t json_get_number(json_object *object, const char *key);
uint64_t json_get_address(json_object *object, const char *key);
bool json_get_flag(json_object *object, const char *key);
size_t json_count(json_object *array);
/* Empty if that element is no text. */
const char *json_text_at(json_object *array, size_t index);

/* NOLINTBEGIN(bugprone-macro-parentheses): `element` is a name being declared */
#define JSON_FOR_EACH(element, array)                                                           \
    for (size_t element##_index = 0, element##_count = json_count(array);                       \
         element##_index < element##_count; element##_index++)                                  \
        for (json_object *element = json_object_array_get_idx(array, element##_index); element; \
             element = NULL)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Compact text, which lives until the value changes or goes. */
const char *json_serialize(json_object *value, size_t *length);
/* Serialises the value now, for all the places where it will appear. It must not change after. */
void json_freeze(json_object *value);
/* One line. A large document is never in memory as a whole. */
void json_write(FILE *out, json_object *object);
