/* Shows the standard libraries' strings, containers and smart pointers as what they hold. */
#include "lib/values/containers.h"

#include "lib/base/text.h"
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
static bool describe_counted(struct description *out, const struct typed_value *value,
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
static bool describe_fixed_span(struct description *out, const struct typed_value *value,
                                const struct container *container)
{
    struct typed_value pointer = value_find(value, container->first),
                       first = value_target(&pointer);
    const char *extent = strrchr(type_bare_name(value->type), ',');
    uint64_t count = extent ? strtoull(extent + 1, NULL, 10) : 0;

    return count && describe_sequence(out, &first, count, false);
}

/* Its pointer's type is a struct around the first byte. */
static bool describe_rust_path(struct description *out, const struct typed_value *value,
                               const struct container *container)
{
    struct typed_value pointer = value_find(value, "data_ptr"), path = value_target(&pointer),
                       first = value_find(&path, container->first);
    uint64_t count;

    return read_field(value, "length", &count) && describe_sequence(out, &first, count, true);
}

/* `first` and `second` point to the two ends. */
static bool describe_range(struct description *out, const struct typed_value *value,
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
static bool describe_bits(struct description *out, const struct typed_value *value,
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

static bool describe_cxx_string(struct description *out, const struct typed_value *value,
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
static bool describe_wrapped(struct description *out, const struct typed_value *value,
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
static bool describe_owner(struct description *out, const struct typed_value *value,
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

static const struct node_layout libstdcxx_tree = {"_Rb_tree_node<*", "_M_storage", "_M_right",
                                                  "_M_left"},
                                libstdcxx_hash = {"_Hash_node<*", "_M_storage", "_M_nxt"},
                                libstdcxx_list = {"_List_node<*", "_M_storage", "_M_next"},
                                libstdcxx_forward_list = {"_Fwd_list_node<*", "_M_storage",
                                                          "_M_next"},
                                libcxx_tree = {"__tree_node<*", "__value_", "__right_", "__left_"},
                                libcxx_hash = {"__hash_node<*", "__value_", "__next_"},
                                libcxx_list = {"__list_node<*", "__value_", "__next_"},
                                libcxx_forward_list = {"__forward_list_node<*", "__value_",
                                                       "__next_"};

/* These two patterns fit each kind of map and set. Their members tell them apart. */
#define MAP_OR_SET(...)                                \
    {"std::", "*map<*", describe_nodes, __VA_ARGS__},  \
    {                                                  \
        "std::", "*set<*", describe_nodes, __VA_ARGS__ \
    }

static const struct container containers[] = {
    /* libstdc++, then libc++ */
    {"std::", "basic_string<*", describe_cxx_string},
    {"std::", "basic_string_view<*", describe_counted, "_M_str", "_M_len", true},
    {"std::", "basic_string_view<*", describe_counted, "__data_", "__size_", true},
    {"std::", "basic_string_view<*", describe_counted, "__data", "__size", true},
    {"std::", "vector<bool,*", describe_bits, "_M_impl._M_start._M_p", "_M_impl._M_finish"},
    {"std::", "vector<bool,*", describe_bits, "__begin_", "__size_"},
    {"std::", "vector<*", describe_range, "_M_impl._M_start", "_M_impl._M_finish"},
    {"std::", "vector<*", describe_range, "__begin_", "__end_"},
    {"std::", "initializer_list<*", describe_counted, "_M_array", "_M_len"},
    {"std::", "initializer_list<*", describe_counted, "__begin_", "__size_"},
    {"std::", "span<*", describe_counted, "_M_ptr", "_M_extent._M_extent_value"},
    {"std::", "span<*", describe_counted, "__data_", "__size_"},
    {"std::", "span<*", describe_fixed_span, "_M_ptr"},
    {"std::", "span<*", describe_fixed_span, "__data_"},
    {"std::", "array<*", describe_wrapped, "_M_elems"},
    {"std::", "array<*", describe_wrapped, "__elems_"},
    {"std::", "optional<*", describe_wrapped, "_M_payload._M_payload._M_value",
     "_M_payload._M_engaged"},
    {"std::", "optional<*", describe_wrapped, "__val_", "__engaged_"},
    {"std::", "unique_ptr<*", describe_owner, "_M_t"},
    {"std::", "unique_ptr<*", describe_owner, "__ptr_"},
    {"std::", "shared_ptr<*", describe_owner, "_M_ptr"},
    {"std::", "shared_ptr<*", describe_owner, "__ptr_"},
    /* What a weak pointer points to may be gone. */
    {"std::", "weak_ptr<*", describe_wrapped, "_M_ptr"},
    {"std::", "weak_ptr<*", describe_wrapped, "__ptr_"},
    MAP_OR_SET("_M_t._M_impl._M_header._M_parent", "_M_t._M_impl._M_node_count",
               .node = &libstdcxx_tree),
    MAP_OR_SET("_M_h._M_before_begin._M_nxt", "_M_h._M_element_count", .node = &libstdcxx_hash),
    MAP_OR_SET("__tree_.__end_node_.__left_", "__tree_.__size_", .node = &libcxx_tree),
    MAP_OR_SET("__table_.__first_node_.__next_", "__table_.__size_", .node = &libcxx_hash),
    {"std::__cxx11::", "list<*", describe_nodes, "_M_impl._M_node._M_next",
     "_M_impl._M_node._M_size", .node = &libstdcxx_list},
    {"std::list<", "list<*", describe_nodes, "_M_impl._M_node._M_next", .node = &libstdcxx_list},
    {"std::", "list<*", describe_nodes, "__end_.__next_", "__size_", .node = &libcxx_list},
    {"std::", "forward_list<*", describe_nodes, "_M_impl._M_head._M_next",
     .node = &libstdcxx_forward_list},
    {"std::", "forward_list<*", describe_nodes, "__before_begin_.__next_",
     .node = &libcxx_forward_list},
    {"std::", "deque<*", describe_libstdcxx_deque, "_M_impl._M_start", "_M_impl._M_finish"},
    {"std::", "deque<*", describe_libcxx_deque, "__size_"},
    {"std::", "queue<*", describe_wrapped, "c"},
    {"std::", "priority_queue<*", describe_wrapped, "c"},
    {"std::", "stack<*", describe_wrapped, "c"},
    {"std::", "tuple<*", describe_tuple, "_Head_base<", "_M_head_impl"},
    {"std::", "tuple<*", describe_tuple, "__tuple_leaf<", "__value_"},
    {"std::", "variant<*", describe_variant, "_M_u", "_M_index"},
    {"std::", "variant<*", describe_variant, "__impl_.__data", "__impl_.__index"},
    {"std::", "atomic<*", describe_wrapped, "_M_i"},
    {"std::", "atomic<*", describe_wrapped, "_M_base._M_i"},
    {"std::", "atomic<*", describe_wrapped, "_M_b._M_p"},
    {"std::", "atomic<*", describe_wrapped, "__a_.__a_value"},
    /* Rust */
    {"alloc::string::", "String", describe_counted, "vec.buf", "vec.len", true},
    {"alloc::vec::", "Vec<*", describe_counted, "buf", "len"},
    {"alloc::collections::", "VecDeque<*", describe_rust_deque, "buf.inner.cap.__0"},
    {"std::collections::", "HashMap<*", describe_rust_hash_table, "base.table", ""},
    {"std::collections::", "HashSet<*", describe_rust_hash_table, "base.map.table", "__0"},
    {"std::path::", "PathBuf", describe_wrapped, "inner"},
    {"std::ffi::", "OsString", describe_counted, "inner.inner.buf", "inner.inner.len", true},
    {"core::cell::", "UnsafeCell<*", describe_wrapped, "value"},
    {"core::cell::", "Cell<*", describe_wrapped, "value"},
    {"core::sync::atomic::", "Atomic*", describe_wrapped, "v"},
    {"alloc::rc::", "Rc<str,*", describe_owner, "ptr", "value", true},
    {"alloc::sync::", "Arc<str,*", describe_owner, "ptr", "data", true},
    {"alloc::rc::", "Rc<\\[*", describe_owner, "ptr", "value"},
    {"alloc::sync::", "Arc<\\[*", describe_owner, "ptr", "data"},
    {"alloc::rc::", "Rc<*", describe_owner, "ptr", "value"},
    {"alloc::sync::", "Arc<*", describe_owner, "ptr", "data"},
    {"", "&str", describe_counted, "data_ptr", "length", true},
    {"", "&std::path::Path", describe_rust_path, "inner.inner.inner"},
    {"", "&std::ffi::os_str::OsStr", describe_rust_path, "inner.inner"},
    {"", "&mut str", describe_counted, "data_ptr", "length", true},
    {"", "alloc::boxed::Box<str,*", describe_counted, "data_ptr", "length", true},
    {"", "&\\[*", describe_counted, "data_ptr", "length"},
    {"", "&mut \\[*", describe_counted, "data_ptr", "length"},
    {"", "alloc::boxed::Box<\\[*", describe_counted, "data_ptr", "length"},
};

/* A bug may be in the container's own pointer or count, so those are kept for programs to read. */
static void add_internal_members(struct description *out, const struct typed_value *value)
{
    unsigned searched = 0;

    for (struct member member = {0};
         searched++ < MAX_MEMBERS_SEARCHED && type_next_member(value->type, &member);) {
        enum type_kind kind = type_kind(member.type);
        struct typed_value part = value_member(value, &member);
        if (member.name && (kind == TYPE_INTEGER || kind == TYPE_POINTER))
            describe_internal_member(out, member.name, &part);
    }
}

bool describe_container(struct description *out, const struct typed_value *value)
{
    const char *name = type_bare_name(value->type);
    bool is_template = strchr(name, '<');

    for (const struct container *container = containers;
         container < containers + LENGTH(containers); container++) {
        if ((*container->name == '*' ? !is_template : *name != *container->name) ||
            fnmatch(container->name, name, 0) != 0 ||
            !text_starts_with(type_name(type_peel(value->type)), container->space) ||
            !container->describe(out, value, container))
            continue;
        if (!out->depth && !out->wrappers)
            add_internal_members(out, value);
        return true;
    }
    return false;
}
