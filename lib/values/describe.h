/* Turns values into text and trees of members, for people. Call these within dwarf_try(). */
#pragma once

#include "lib/values/value.h"

enum { MAX_PARTS_PER_VARIABLE = 128, MAX_ELEMENTS = 16 };

/* A variable, or a member of one, while it is being filled in. */
struct description {
    struct inquest_variable *shown;
    struct inquest_variable *last_member;
    struct arena *arena;
    unsigned depth;
    unsigned wrappers;  /* how many optionals and smart pointers it has been shown through */
    size_t *parts_left; /* for the whole variable */
};

void describe_value(struct description *out, const struct typed_value *value);
/* The same. Many frames lead to the same few objects, so each is described once, and its members
 * are shared. */
void describe_shared(struct description *out, const struct typed_value *object);
void describe_missing(struct description *out, enum missing missing);

/* Adds a member. Returns it, or NULL when out of memory. */
struct inquest_variable *describe_member(struct description *out, const char *name,
                                         const struct typed_value *value);
/* A number or a pointer that is no part of what a container holds. */
void describe_internal_member(struct description *out, const char *name,
                              const struct typed_value *value);
void describe_members(struct description *out, const struct typed_value *value);

/* A run of `count` values that starts with `first`: as text if they are characters. */
void describe_elements(struct description *out, const struct typed_value *first, uint64_t count);
/* For elements that lie apart: first say how many there are, then add up to element_room(). */
size_t element_room(const struct description *out);
void describe_count(struct description *out, uint64_t count);
void describe_element(struct description *out, size_t index, const struct typed_value *element);

void describe_pointer(struct description *out, const struct typed_value *pointer);
void describe_reference(struct description *out, const struct typed_value *reference);
/* Only its own value. Returns that; 0 if it has none. */
uint64_t describe_pointer_itself(struct description *out, const struct typed_value *pointer);
/* A pointer's own value, and as far as the limits allow, what it points to. */
void describe_pointee(struct description *out, const struct typed_value *pointer,
                      const struct typed_value *pointee);

/* How many members or elements it may have; 0 once it is too deep, or its variable too large. */
size_t description_room(const struct description *out);

/* Integers, enums, floats and the like. */
void describe_scalar(struct description *out, const struct typed_value *value);
void describe_address(struct description *out, uint64_t address);

/* The width of a character type; 0 for any other. */
size_t character_size(struct type type);
/* Sets `text` from up to `count` characters. A C string ends at its first zero. */
enum text_kind { TEXT_COUNTED, TEXT_C_STRING, TEXT_IF_PRINTABLE };
enum text_kind text_kind_of(struct type character);
enum missing describe_text(struct description *out, const struct typed_value *first, size_t width,
                           uint64_t count, enum text_kind kind);

/* These return false, having changed nothing, if the value is of no kind that they know, or if its
 * fields make no sense. */
bool describe_container(struct description *out, const struct typed_value *value);
bool describe_rust_enum(struct description *out, const struct typed_value *value);
