/* How to read the standard libraries' containers. containers.c has the table of them. */
#pragma once

#include "lib/values/describe.h"

enum { MAX_WRAPPERS = 12, MAX_MEMBERS_SEARCHED = 64 };

/* The names of a node's members, in a container that has a node for each element. */
struct node_layout {
    const char *name;        /* a pattern for the node's bare name */
    const char *element;     /* the member that holds it, perhaps as raw storage */
    const char *next, *left; /* a tree has both, and its `next` is the right child */
};

struct container;
/* Returns false, having changed nothing, if the value's fields make no sense. */
typedef bool container_describer(struct description *out, const struct typed_value *value,
                                 const struct container *container);

struct container {
    const char *space; /* how its qualified name starts */
    const char *name;  /* a pattern for its bare name */
    container_describer *describe;
    const char *first, *second; /* paths of members, as the function wants them */
    bool is_text;
    const struct node_layout *node;
};

static inline bool read_field(const struct typed_value *value, const char *path, uint64_t *number)
{
    struct typed_value field = value_find(value, path);
    return !value_number(&field, number);
}

/* Finds the pointer that structs are wrapped around, since their names change between releases.
 * `target` is the name of what it points to, or NULL for any. */
bool unwrap_pointer(struct typed_value *value, const char *target, int depth, unsigned *searched);

/* contiguous.c says what each of these takes as `first` and `second`. */
container_describer describe_counted, describe_fixed_span, describe_rust_path, describe_range,
    describe_bits, describe_cxx_string, describe_wrapped, describe_owner;
/* `first` points to the first node or the root, and `second` is a count, if it keeps one. */
container_describer describe_nodes;
container_describer describe_libstdcxx_deque;
/* `first` is the count. */
container_describer describe_libcxx_deque;
/* `first` is how the name of the class around each element starts, and `second` is its member. */
container_describer describe_tuple;
/* A variant is a union of its first alternative and a union of the rest. `first` is the outermost,
 * and `second` the index of the alternative that it holds. */
container_describer describe_variant;
/* `first` is the table, and `second` what is shown of each key and value. */
container_describer describe_rust_hash_table;
/* `first` is the capacity. */
container_describer describe_rust_deque;
