/* A variable in a frame, or a part of one, or what one points to. A value only says where its bytes
 * are: nothing is read until it is asked for. Call these within dwarf_try(). */
#pragma once

#include "lib/values/frame.h"

struct typed_value {
    struct value_frame *frame;
    struct type type;
    enum missing missing; /* for all of it. Without this, reading a part may still fail. */
    bool is_in_memory;
    uint64_t address;         /* if so; else it is within this: */
    struct location location; /* a variable's */
    struct type whole;        /* that variable's type */
    uint64_t bit_offset;      /* from the address, or the variable's start */
    uint64_t bit_size;        /* 0 unless it is a bit field */
};

struct typed_value value_of_placed(struct value_frame *frame, const struct placed_variable *placed);
struct typed_value value_of_variable(struct value_frame *frame, Dwarf_Die variable);
struct typed_value value_at(struct value_frame *frame, struct type type, uint64_t address);

/* What is derived from a missing value is missing too, for the same reason. */
struct typed_value value_part(const struct typed_value *whole, struct type type, uint64_t offset);
struct typed_value value_member(const struct typed_value *whole, const struct member *member);
/* By names with dots between them, such as "_M_impl._M_start". Bases and anonymous members need no
 * naming. If there is none, the result is MISSING_TYPE, and void. */
struct typed_value value_find(const struct typed_value *whole, const char *path);
/* Of a pointer or a reference, even one that only the compiler had. */
struct typed_value value_target(const struct typed_value *pointer);

/* These know a variable-length array's too. */
enum missing value_size(const struct typed_value *value, uint64_t *size);
enum missing value_length(const struct typed_value *array, uint64_t *length);

/* Its first `size` bytes. */
enum missing value_read(const struct typed_value *value, void *bytes, size_t size);
/* An integer, pointer, enum or bool of up to 8 bytes, extended by its sign if it has one. */
enum missing value_number(const struct typed_value *value, uint64_t *number);
