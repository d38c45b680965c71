/* Rust's collections that are more than a pointer and a count. */
#include "lib/values/containers.h"

#include <sys/param.h>

/* A sparse table is shown as far as this many buckets go. */
enum { MAX_BUCKETS_SEARCHED = 1024 };

static bool read_wrapped_pointer(const struct typed_value *value, const char *path,
                                 uint64_t *address)
{
    struct typed_value pointer = value_find(value, path);

    return unwrap_pointer(&pointer, NULL, 0, &(unsigned){0}) && !value_number(&pointer, address);
}

/* Each bucket has a control byte, whose top bit is clear if it is in use. The buckets lie before
 * the control bytes, in reverse. */
bool describe_rust_hash_table(struct description *out, const struct typed_value *value,
                              const struct container *container)
{
    struct typed_value table = value_find(value, container->first);
    struct type type = type_argument(table.type, 0);
    uint64_t control, mask, count, size, used[MAX_ELEMENTS];
    size_t found = 0;

    if (!read_wrapped_pointer(&table, "table.ctrl", &control) || !type_size(type, &size) ||
        !read_field(&table, "table.bucket_mask", &mask) || !powerof2(mask + 1) ||
        !read_field(&table, "table.items", &count) || count > mask)
        return false;
    size_t wanted = MIN(count, element_room(out));
    for (uint64_t i = 0; found < wanted && i < MAX_BUCKETS_SEARCHED; i++) {
        struct typed_value state = value_at(value->frame, type, control + i);
        uint8_t byte;
        if (i > mask || value_read(&state, &byte, 1))
            return false;
        if (byte < 0x80)
            used[found++] = control - (i + 1) * size;
    }
    describe_count(out, count);
    out->shown->is_truncated = found < count;
    for (size_t i = 0; i < found; i++) {
        struct typed_value pair = value_at(value->frame, type, used[i]),
                           element = value_find(&pair, container->second);
        describe_element(out, i, &element);
    }
    return true;
}

bool describe_rust_deque(struct description *out, const struct typed_value *value,
                         const struct container *container)
{
    struct type type = type_argument(value->type, 0);
    uint64_t buffer, capacity, head, count, size;

    if (!read_wrapped_pointer(value, "buf", &buffer) || !type_size(type, &size) ||
        !read_field(value, container->first, &capacity) || !read_field(value, "head", &head) ||
        !read_field(value, "len", &count) || count > capacity || (count && head >= capacity))
        return false;
    describe_count(out, count);
    for (size_t i = 0; i < MIN(count, element_room(out)); i++) {
        struct typed_value element =
            value_at(value->frame, type, buffer + (head + i) % capacity * size);
        describe_element(out, i, &element);
    }
    return true;
}
