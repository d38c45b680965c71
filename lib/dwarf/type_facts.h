/* What has been read of a type. libdw parses a DIE afresh for each attribute, and the values of one
 * report ask the same few questions of the same types many thousands of times. */
#pragma once

#include "lib/dwarf/types.h"

struct type_facts {
    struct type peeled;
    enum type_kind kind;
    unsigned encoding;
    bool is_signed, is_declaration;
    const char *bare_name;

    /* Each of these is read on first use. */
    bool is_size_read, is_target_read, are_members_read, is_defined;
    bool has_size;
    uint64_t size;
    struct type target, definition;
    const struct member *members;
    size_t member_count;
};

/* One for a type and all its typedefs and qualified forms. Never NULL: for void, and when out of
 * memory, it is a constant one in which all counts as read. */
struct type_facts *type_facts(struct type type);
