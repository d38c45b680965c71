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

struct container {
    const char *space; /* how its qualified name starts */
    const char *name;  /* a pattern for its bare name */
    /* Returns false, having changed nothing, if the value's fields make no sense. */
    bool (*describe)(struct description *out, const struct typed_value *value,
                     const struct container *container);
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

/* `first` points to the first node or the root, and `second` is a count, if it keeps one. */
bool describe_nodes(struct description *out, const struct typed_value *value,
                    const struct container *container);
bool describe_libstdcxx_deque(struct description *out, const struct typed_value *value,
                              const struct container *container);
/* `first` is the count. */
bool describe_libcxx_deque(struct description *out, const struct typed_value *value,
                           const struct container *container);
/* `first` is how the name of the class around each element starts, and `second` is its member. */
bool describe_tuple(struct description *out, const struct typed_value *value,
                    const struct container *container);
/* A variant is a union of its first alternative and a union of the rest. `first` is the outermost,
 * and `second` the index of the alternative that it holds. */
bool describe_variant(struct description *out, const struct typed_value *value,
                      const struct container *container);
/* `first` is the table, and `second` what is shown of each key and value. */
bool describe_rust_hash_table(struct description *out, const struct typed_value *value,
                              const struct container *container);
/* `first` is the capacity. */
bool describe_rust_deque(struct description *out, const struct typed_value *value,
                         const struct container *container);
