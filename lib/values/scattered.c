/* C++ containers whose elements do not lie side by side: maps, sets, lists, deques, tuples
 * and variants. */
#include "lib/base/text.h"
#include "lib/values/containers.h"

#include <fnmatch.h>
#include <sys/param.h>

enum { MAX_TREE_HEIGHT = 128 };

/* Links point to a node's base class. The whole node's type is the argument of an allocator,
 * somewhere among the container's members and bases. */
static struct type find_node_type(struct type type, const char *pattern, int depth,
                                  unsigned *searched)
{
    struct type found = type_argument(type, 0);

    if (fnmatch(pattern, type_bare_name(found), 0) == 0)
        return type_define(found);
    found = (struct type){0};
    for (struct member member = {0}; !found.die.addr && depth < MAX_WRAPPERS &&
                                     ++*searched < 2 * MAX_MEMBERS_SEARCHED &&
                                     type_next_member(type, &member);)
        if (type_kind(member.type) == TYPE_STRUCT)
            found = find_node_type(member.type, pattern, depth + 1, searched);
    return found;
}

struct node_walk {
    const struct typed_value *container;
    uint64_t container_size;
    const struct node_layout *layout;
    struct type node_type;
    uint64_t nodes[MAX_ELEMENTS + 1];
    size_t count, wanted;
};

static enum missing read_link(const struct node_walk *walk, uint64_t address, const char *name,
                              uint64_t *link)
{
    struct typed_value node = value_at(walk->container->frame, walk->node_type, address),
                       field = value_find(&node, name);

    return value_number(&field, link);
}

/* In order. A list ends at null, or back at its head in the container. */
static enum missing collect_nodes(struct node_walk *walk, uint64_t node, int height)
{
    enum missing missing = height == MAX_TREE_HEIGHT ? MISSING_LIMIT : NOT_MISSING;
    uint64_t left = 0;

    while (!missing && node && node - walk->container->address >= walk->container_size &&
           walk->count < walk->wanted) {
        if (walk->layout->left && !(missing = read_link(walk, node, walk->layout->left, &left)))
            missing = collect_nodes(walk, left, height + 1);
        if (missing || walk->count == walk->wanted)
            break;
        for (size_t i = 0; i < walk->count; i++)
            if (walk->nodes[i] == node)
                return MISSING_LIMIT;
        walk->nodes[walk->count++] = node;
        missing = read_link(walk, node, walk->layout->next, &node);
    }
    return missing;
}

static struct typed_value element_of(const struct node_walk *walk, uint64_t address)
{
    struct typed_value node = value_at(walk->container->frame, walk->node_type, address),
                       element = value_find(&node, walk->layout->element);

    element.type = type_argument(walk->node_type, 0);
    /* libc++ wraps a map's pairs. */
    if (fnmatch("__*value_type<*", type_bare_name(element.type), 0) == 0)
        return value_find(&element, "__cc_");
    return element;
}

bool describe_nodes(struct description *out, const struct typed_value *value,
                    const struct container *container)
{
    /* One more than is shown, to see whether the count is borne out. */
    size_t room = element_room(out);
    struct node_walk walk = {value, .layout = container->node, .wanted = room + 1};
    uint64_t first, count = 0;

    if (!value->is_in_memory || value_size(value, &walk.container_size) ||
        !read_field(value, container->first, &first) ||
        (container->second && !read_field(value, container->second, &count)))
        return false;
    walk.node_type = find_node_type(value->type, container->node->name, 0, &(unsigned){0});
    if (element_of(&walk, first).missing)
        return false;
    enum missing missing = collect_nodes(&walk, first, 0);
    if (missing == MISSING_NOT_DUMPED) {
        describe_missing(out, missing);
        return true;
    }
    if (missing || (container->second && walk.count != MIN(count, walk.wanted)))
        return false;
    out->shown->is_truncated = walk.count > room;
    out->shown->has_length = container->second || !out->shown->is_truncated;
    out->shown->length = container->second || !out->shown->has_length ? count : walk.count;
    for (size_t i = 0; i < MIN(walk.count, room); i++) {
        struct typed_value element = element_of(&walk, walk.nodes[i]);
        describe_element(out, i, &element);
    }
    return true;
}

/* A deque has an array of pointers to blocks of elements. The first element is `start` into those
 * that `blocks` points to. */
static bool describe_blocks(struct description *out, const struct typed_value *blocks,
                            uint64_t per_block, uint64_t start, uint64_t count)
{
    struct typed_value pointers = value_target(blocks), elements[MAX_ELEMENTS];
    size_t shown = MIN(count, element_room(out));
    uint64_t pointer_size, size;
    uint8_t byte;

    if (!per_block || count > word_mask(value_frame_format(blocks->frame)) / 2 ||
        !type_size(pointers.type, &pointer_size) || !type_size(type_target(pointers.type), &size))
        return false;
    for (size_t i = 0; i < shown; i++) {
        struct typed_value pointer = value_part(&pointers, pointers.type,
                                                (start + i) / per_block * pointer_size),
                           block = value_target(&pointer);
        elements[i] = value_part(&block, block.type, (start + i) % per_block * size);
        if (value_read(&elements[i], &byte, 1) == MISSING_BAD_ADDRESS)
            return false;
    }
    describe_count(out, count);
    for (size_t i = 0; i < shown; i++)
        describe_element(out, i, &elements[i]);
    return true;
}

struct deque_end {
    uint64_t block, index, per_block;
};

static bool read_deque_end(const struct typed_value *iterator, struct deque_end *end)
{
    uint64_t first, at, last, size;

    if (!read_field(iterator, "_M_first", &first) || !read_field(iterator, "_M_cur", &at) ||
        !read_field(iterator, "_M_last", &last) || !read_field(iterator, "_M_node", &end->block) ||
        !type_size(type_target(value_find(iterator, "_M_cur").type), &size) || !size ||
        at < first || at >= last)
        return false;
    end->index = (at - first) / size;
    end->per_block = (last - first) / size;
    end->block /= value_frame_format(iterator->frame).word_size;
    return true;
}

bool describe_libstdcxx_deque(struct description *out, const struct typed_value *value,
                              const struct container *container)
{
    struct typed_value first = value_find(value, container->first),
                       last = value_find(value, container->second),
                       blocks = value_find(&first, "_M_node");
    struct deque_end start, end;

    return read_deque_end(&first, &start) && read_deque_end(&last, &end) &&
           start.per_block == end.per_block &&
           describe_blocks(out, &blocks, start.per_block, start.index,
                           (end.block - start.block) * start.per_block + end.index - start.index);
}

bool describe_libcxx_deque(struct description *out, const struct typed_value *value,
                           const struct container *container)
{
    struct typed_value blocks = value_find(value, "__map_.__begin_");
    uint64_t start, count, size;

    return read_field(value, "__start_", &start) && read_field(value, container->first, &count) &&
           type_size(type_target(type_target(blocks.type)), &size) && size &&
           describe_blocks(out, &blocks, size < 256 ? 4096 / size : 16, start, count);
}

struct tuple_search {
    const struct container *container;
    struct typed_value elements[MAX_ELEMENTS];
    size_t count;
    unsigned searched;
};

/* Each element is in a class of its own, whose first template argument is its index. */
static bool collect_tuple(struct tuple_search *search, const struct typed_value *value)
{
    const char *name = type_bare_name(value->type), *holder = search->container->first;

    if (text_starts_with(name, holder)) {
        size_t index = strtoul(name + strlen(holder), NULL, 10);
        struct typed_value element = value_find(value, search->container->second);
        /* An element with no data may be a base class instead. */
        if (!element.type.die.addr)
            element = value_part(value, type_argument(value->type, 0), 0);
        if (index < MAX_ELEMENTS)
            search->elements[index] = element;
        search->count++;
        return true;
    }
    for (struct member member = {0}; type_next_member(value->type, &member);) {
        struct typed_value part = value_member(value, &member);
        if (++search->searched > 2 * MAX_MEMBERS_SEARCHED || !collect_tuple(search, &part))
            return false;
    }
    return type_kind(value->type) == TYPE_STRUCT && !type_is_declaration(value->type);
}

bool describe_tuple(struct description *out, const struct typed_value *value,
                    const struct container *container)
{
    struct tuple_search search = {container};

    if (!collect_tuple(&search, value) || !search.count)
        return false;
    size_t shown = MIN(search.count, element_room(out));
    for (size_t i = 0; i < shown; i++)
        if (!search.elements[i].type.die.addr)
            return false;
    describe_count(out, search.count);
    for (size_t i = 0; i < shown; i++)
        describe_element(out, i, &search.elements[i]);
    return true;
}

bool describe_variant(struct description *out, const struct typed_value *value,
                      const struct container *container)
{
    struct typed_value rest = value_find(value, container->first);
    bool is_libcxx = value_find(&rest, "__head").type.die.addr;
    uint64_t index;

    if (!read_field(value, container->second, &index) || index > MAX_MEMBERS_SEARCHED ||
        out->wrappers == MAX_WRAPPERS)
        return false;
    for (uint64_t i = 0; i < index; i++)
        rest = value_find(&rest, is_libcxx ? "__tail" : "_M_rest");
    struct typed_value held = value_find(&rest, is_libcxx ? "__head" : "_M_first");
    held.type = type_argument(held.type, 0);
    if (!held.type.die.addr)
        return false;
    const char *name = arena_format(out->arena, "index %u", (unsigned)index);
    if (name && description_room(out))
        describe_member(out, name, &held);
    else
        out->shown->is_truncated = true;
    return true;
}
