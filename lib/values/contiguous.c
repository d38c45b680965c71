/* Containers whose elements lie side by side, and wrappers of one value such as optional and
 * unique_ptr. */
#include "lib/values/containers.h"
#include "lib/values/cxx_string.h"

#include <fnmatch.h>
#include <sys/param.h>

static bool describe_sequence(struct description *out, const struct typed_value *first,
                              uint64_t count, bool is_text)
{
    uint64_t size, total;
    uint8_t byte;

    if (first->missing || value_size(first, &size) || __builtin_mul_overflow(count, size, &total) ||
        total > word_mask(value_frame_format(first->frame)) / 2 ||
        (total && value_read(first, &byte, 1) == MISSING_BAD_ADDRESS))
        return false;
    if (!is_text || size > 4 || !size || !powerof2(size)) {
        describe_elements(out, first, count);
        return true;
    }
    describe_missing(out, describe_text(out, first, size, count, TEXT_COUNTED));
    out->shown->length = count;
    return out->shown->has_length = true;
}

bool unwrap_pointer(struct typed_value *value, const char *target, int depth, unsigned *searched)
{
    if (type_kind(value->type) == TYPE_POINTER)
        return !target || strcmp(type_name(type_peel(type_target(value->type))), target) == 0;
    for (struct member member = {0}; depth < MAX_WRAPPERS && ++*searched < MAX_MEMBERS_SEARCHED &&
                                     type_next_member(value->type, &member);) {
        struct typed_value part = value_member(value, &member);
        /* libstdc++ keeps a deleter in the second place of a tuple, which it lays out first. */
        if (fnmatch("_Tuple_impl<1*", type_bare_name(part.type), 0) != 0 &&
            unwrap_pointer(&part, target, depth + 1, searched)) {
            *value = part;
            return true;
        }
    }
    return false;
}

/* `first` leads to a pointer, and `second` is a count. */
bool describe_counted(struct description *out, const struct typed_value *value,
                      const struct container *container)
{
    struct typed_value pointer = value_find(value, container->first);
    uint64_t count;

    if (!unwrap_pointer(&pointer, NULL, 0, &(unsigned){0}) ||
        !read_field(value, container->second, &count))
        return false;
    struct typed_value first = value_target(&pointer);
    /* Rust's Vec points to bytes, whatever it holds. */
    if (strcmp(container->first, "buf") == 0)
        first.type = type_argument(value->type, 0);
    return describe_sequence(out, &first, count, container->is_text);
}

/* A span of fixed length has no count but its last template argument. */
bool describe_fixed_span(struct description *out, const struct typed_value *value,
                         const struct container *container)
{
    struct typed_value pointer = value_find(value, container->first),
                       first = value_target(&pointer);
    const char *extent = strrchr(type_bare_name(value->type), ',');
    uint64_t count = extent ? strtoull(extent + 1, NULL, 10) : 0;

    return count && describe_sequence(out, &first, count, false);
}

/* Its pointer's type is a struct around the first byte. */
bool describe_rust_path(struct description *out, const struct typed_value *value,
                        const struct container *container)
{
    struct typed_value pointer = value_find(value, "data_ptr"), path = value_target(&pointer),
                       first = value_find(&path, container->first);
    uint64_t count;

    return read_field(value, "length", &count) && describe_sequence(out, &first, count, true);
}

/* `first` and `second` point to the two ends. */
bool describe_range(struct description *out, const struct typed_value *value,
                    const struct container *container)
{
    struct typed_value pointer = value_find(value, container->first),
                       first = value_target(&pointer);
    uint64_t end, size;

    return type_kind(pointer.type) == TYPE_POINTER && first.is_in_memory &&
           read_field(value, container->second, &end) && !value_size(&first, &size) && size &&
           end >= first.address && (end - first.address) % size == 0 &&
           describe_sequence(out, &first, (end - first.address) / size, false);
}

/* vector<bool> packs its elements into words, from the lowest bit. `first` points to those, and
 * `second` is a count, or an iterator at the end. */
bool describe_bits(struct description *out, const struct typed_value *value,
                   const struct container *container)
{
    struct typed_value pointer = value_find(value, container->first), word = value_target(&pointer),
                       end = value_find(value, container->second);
    uint64_t count, last = word.address, bits = 0;

    if (word.missing ||
        (type_kind(end.type) == TYPE_STRUCT
             ? !read_field(&end, "_M_p", &last) || !read_field(&end, "_M_offset", &count)
             : value_number(&end, &count) != NOT_MISSING) ||
        last < word.address || ((count += 8 * (last - word.address)) && value_number(&word, &bits)))
        return false;
    /* No bool is in memory, so the first few are made. */
    uint8_t spread[32];
    for (size_t i = 0; i < sizeof spread; i++)
        spread[i] = bits >> i & 1;
    struct typed_value first = {value->frame, type_argument(value->type, 0)};
    first.location =
        (struct location){LOCATION_BYTES, .code = bytes_over(spread, sizeof spread,
                                                             value_frame_format(value->frame))};
    describe_elements(out, &first, count);
    return true;
}

bool describe_cxx_string(struct description *out, const struct typed_value *value,
                         const struct container *container)
{
    struct cxx_string string;

    (void)container;
    if (!cxx_string_read(value, &string))
        return false;
    enum missing missing =
        describe_text(out, &string.first, string.width, string.length, TEXT_COUNTED);
    if (missing == MISSING_BAD_ADDRESS)
        return false;
    describe_missing(out, missing);
    out->shown->length = string.length;
    return out->shown->has_length = true;
}

/* It is shown as its member `first`, unless its member `second` says that it is empty. */
bool describe_wrapped(struct description *out, const struct typed_value *value,
                      const struct container *container)
{
    struct typed_value inner = value_find(value, container->first);
    uint64_t is_engaged = 1;

    if (!inner.type.die.addr || out->wrappers == MAX_WRAPPERS ||
        (container->second &&
         (!read_field(value, container->second, &is_engaged) || is_engaged > 1)))
        return false;
    out->wrappers++;
    if (!is_engaged)
        out->shown->value = "nullopt";
    /* Else an empty one inside would make this one look empty. */
    else if (container->second && fnmatch(container->name, type_bare_name(inner.type), 0) == 0)
        describe_member(out, "*", &inner);
    else
        describe_value(out, &inner);
    return true;
}

/* `first` leads to the pointer. In Rust that points to the counts, and their member `second`. */
bool describe_owner(struct description *out, const struct typed_value *value,
                    const struct container *container)
{
    struct typed_value pointer = value_find(value, container->first);
    struct type owned = type_peel(type_argument(value->type, 0));

    if (type_kind(owned) == TYPE_ARRAY)
        owned = type_peel(type_target(owned));
    /* A deleter may hold pointers too. */
    bool is_unique = fnmatch("unique_ptr<*", container->name, 0) == 0;
    if (out->wrappers == MAX_WRAPPERS ||
        !unwrap_pointer(&pointer, is_unique && owned.die.addr ? type_name(owned) : NULL, 0,
                        &(unsigned){0}))
        return false;
    struct typed_value target = value_target(&pointer);
    if (container->second)
        target = value_find(&target, container->second);
    if (container->second && !target.type.die.addr)
        return false;
    /* A wide pointer has a length or a vtable too, and its target's type is not all of it. */
    uint64_t count;
    if (container->is_text || strchr(container->name, '['))
        return read_field(value, "ptr.pointer.length", &count) &&
               describe_sequence(out, &target, count, container->is_text);
    out->wrappers++;
    if (type_kind(value_find(value, "ptr.pointer").type) == TYPE_STRUCT)
        describe_pointer_itself(out, &pointer);
    else
        describe_pointee(out, &pointer, &target);
    return true;
}
