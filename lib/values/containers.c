/* Shows the standard libraries' strings, containers and smart pointers as what they hold. */
#include "lib/values/containers.h"

#include "lib/base/text.h"

#include <fnmatch.h>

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
