#include "lib/fault/names/expression.h"

#include "lib/base/text.h"

#include <stdarg.h>
#include <stdio.h>

enum { MAX_DEPTH = 24, MAX_MEMBERS = 4000 };

/* The members through which the libraries' types act as the pointers and arrays that they wrap. */
static const struct wrapped {
    const char *member;
    uint8_t inside;
} wrapped[] = {
    /* libstdc++ */
    {"_M_head_impl", INSIDE_POINTER},
    {"_M_ptr", INSIDE_POINTER},
    {"_M_current", INSIDE_POINTER},
    {"_M_start", INSIDE_ARRAY},
    {"_M_elems", INSIDE_ARRAY},
    {"_M_p", INSIDE_ARRAY},
    {"_M_str", INSIDE_ARRAY},
    /* libc++ */
    {"__ptr_", INSIDE_POINTER},
    {"__i_", INSIDE_POINTER},
    {"__begin_", INSIDE_ARRAY},
    {"__elems_", INSIDE_ARRAY},
    {"__data_", INSIDE_ARRAY},
    /* Rust */
    {"data_ptr", INSIDE_ARRAY},
    {"pointer", INSIDE_POINTER},
};

bool expression_append(struct expression *expression, const char *format, ...)
{
    size_t length = strlen(expression->text), room = sizeof expression->text - length;
    va_list arguments;

    va_start(arguments, format);
    int added = vsnprintf(expression->text + length, room, format, arguments);
    va_end(arguments);
    return added >= 0 && (size_t)added < room;
}

static bool wrap(struct expression *expression, const char *before, const char *after)
{
    char inner[sizeof expression->text];

    memcpy(inner, expression->text, sizeof inner);
    expression->text[0] = '\0';
    return expression_append(expression, "%s%s%s", before, inner, after);
}

bool expression_finish(struct expression *expression)
{
    bool is_pending = expression->is_behind_pointer;

    expression->is_behind_pointer = false;
    return !is_pending || wrap(expression, "*", "");
}

/* Makes the text fit to have a member or a subscript after it. */
static bool bracket(struct expression *expression)
{
    return expression->text[0] != '*' || wrap(expression, "(", ")");
}

static bool is_library_member(const struct expression *object, struct type owner, const char *name)
{
    static const char *const rust_types[] = {"&",      "*const ", "*mut ", "Vec<", "NonNull<",
                                             "String", "Rc<",     "Arc<",  NULL};

    if (object->is_rust)
        return text_find_prefix(type_bare_name(owner), rust_types);
    return text_starts_with(name, "__") || text_starts_with(name, "_M_") ||
           text_starts_with(name, "_vptr");
}

static bool add_member(struct expression *object, struct type owner, const char *name)
{
    if (object->inside || is_library_member(object, owner, name)) {
        /* libc++ keeps a pointer as the value of one half of a pair. */
        if (!object->inside || strcmp(name, "__value_") != 0)
            object->inside = INSIDE_OPAQUE;
        for (size_t i = 0; i < LENGTH(wrapped); i++)
            if (strcmp(name, wrapped[i].member) == 0)
                object->inside = wrapped[i].inside;
        return true;
    }
    bool is_arrow = object->is_behind_pointer && !object->is_rust;
    object->is_behind_pointer = false;
    if (is_arrow && strcmp(object->text, "this") == 0)
        object->text[0] = '\0';
    else if (!bracket(object) || !expression_append(object, is_arrow ? "->" : "."))
        return false;
    /* Rust numbers a tuple's fields from "__0". */
    return expression_append(object, "%s",
                             object->is_rust && text_starts_with(name, "__") ? name + 2 : name);
}

static const struct subscript *find_index(const struct displacement *displacement, uint64_t scale)
{
    for (size_t i = 0; i < displacement->index_count; i++)
        if (displacement->indexes[i].scale == scale)
            return &displacement->indexes[i];
    return NULL;
}

/* Takes whole elements, and an index that counts in them, out of the displacement. */
static bool add_subscript(struct expression *array, struct displacement *displacement,
                          uint64_t element_size)
{
    if (!element_size || element_size > INT32_MAX || array->inside == INSIDE_OPAQUE ||
        !expression_finish(array) || !bracket(array))
        return false;
    const struct subscript *index = find_index(displacement, element_size);
    int64_t size = (int64_t)element_size;
    long long count = displacement->offset / size - (displacement->offset % size < 0);
    /* An index that has no name may count whole rows too. */
    bool is_unknown = !index && type_kind(array->type) == TYPE_ARRAY && displacement->index_count &&
                      strcmp(displacement->indexes->text, "?") == 0;
    bool fits = is_unknown ? expression_append(array, "[?]")
                : !index   ? expression_append(array, "[%lld]", count)
                : !count   ? expression_append(array, "[%s]", index->text)
                           : expression_append(array, "[%s %c %lld]", index->text,
                                             count < 0 ? '-' : '+', llabs(count));

    if (index)
        displacement->indexes[index - displacement->indexes] =
            displacement->indexes[--displacement->index_count];
    displacement->offset -= count * size;
    array->inside = INSIDE_NOTHING;
    return fits;
}

struct descent {
    unsigned depth, members;
};

static bool descend(struct expression *object, struct displacement displacement,
                    struct descent *descent);

static bool may_hold(const struct member *member, int64_t offset)
{
    uint64_t size = 0, start = member->bit_offset / 8;

    if (member->is_computed || (uint64_t)offset < start)
        return false;
    if (member->bit_size)
        return (uint64_t)offset <= (member->bit_offset + member->bit_size - 1) / 8;
    type_size(type_define(member->type), &size);
    return (uint64_t)offset - start < size || (size <= 1 && type_kind(member->type) == TYPE_ARRAY);
}

/* Where several members fit, as in a union, nothing shows which the source names. */
static bool descend_into_struct(struct expression *object, struct displacement displacement,
                                struct descent *descent)
{
    struct expression found;
    unsigned fitting = 0;

    for (struct member member = {0};
         descent->members++ < MAX_MEMBERS && type_next_member(object->type, &member);) {
        if (member.bit_offset / 8 > (uint64_t)displacement.offset ||
            !may_hold(&member, displacement.offset))
            continue;
        struct expression part = *object;
        struct displacement rest = displacement;
        part.type = member.type;
        rest.offset -= (int64_t)(member.bit_offset / 8);
        if (member.name && !add_member(&part, object->type, member.name))
            continue;
        if (member.bit_size ? displacement.wants == WANTS_ANYTHING && !rest.index_count
                            : descend(&part, rest, descent)) {
            found = part;
            fitting++;
        }
    }
    if (fitting == 1)
        *object = found;
    else
        object->inside = INSIDE_OPAQUE;
    return descent->members <= MAX_MEMBERS &&
           (fitting == 1 || (fitting && !displacement.index_count));
}

static bool is_any_part(struct type type, struct displacement displacement)
{
    uint64_t size;

    return displacement.wants == WANTS_ANYTHING && !displacement.index_count &&
           type_size(type, &size) &&
           (uint64_t)displacement.offset + (displacement.size ? displacement.size : 1) <= size;
}

static bool descend_by_kind(struct expression *object, struct displacement displacement,
                            struct descent *descent)
{
    enum type_kind kind = type_kind(object->type = type_define(object->type));
    uint64_t size = 0;

    if (type_is_aggregate(object->type)) {
        /* Bytes of several members are a part of the whole. */
        return descend_into_struct(object, displacement, descent) ||
               is_any_part(object->type, displacement);
    }
    if (kind == TYPE_ARRAY) {
        struct expression element = *object;
        struct displacement rest = displacement;
        element.type = type_target(object->type);
        if (!type_size(type_define(element.type), &size) || !add_subscript(&element, &rest, size) ||
            !descend(&element, rest, descent))
            return is_any_part(object->type, displacement);
        *object = element;
        return true;
    }
    if (displacement.wants == WANTS_ANYTHING)
        return is_any_part(object->type, displacement);
    return !displacement.index_count && !displacement.offset && type_size(object->type, &size) &&
           size == displacement.size && kind != TYPE_FLOAT &&
           (displacement.wants == WANTS_POINTER) == type_is_pointer(object->type);
}

static bool descend(struct expression *object, struct displacement displacement,
                    struct descent *descent)
{
    descent->depth++;
    bool fits = displacement.offset >= 0 && descent->depth < MAX_DEPTH &&
                descend_by_kind(object, displacement, descent);
    descent->depth--;
    return fits;
}

bool expression_select(struct expression *object, struct displacement displacement)
{
    return descend(object, displacement, &(struct descent){0});
}

bool expression_dereference(struct expression *pointer, struct displacement displacement)
{
    enum type_kind kind = type_kind(pointer->type);
    uint64_t size = 0;

    if (!type_is_pointer(pointer->type) || pointer->inside == INSIDE_OPAQUE ||
        !expression_finish(pointer))
        return false;
    pointer->type = type_define(type_target(pointer->type));
    type_size(pointer->type, &size);

    bool is_outside = displacement.offset < 0 || (uint64_t)displacement.offset >= size;
    /* Bytes outside a struct are more often those of a larger one, which the pointer was cast to,
     * than those of a neighbour. */
    if (kind == TYPE_POINTER &&
        (find_index(&displacement, size) || pointer->inside == INSIDE_ARRAY ||
         (is_outside && !type_is_aggregate(pointer->type))))
        return add_subscript(pointer, &displacement, size) &&
               expression_select(pointer, displacement);
    pointer->inside = INSIDE_NOTHING;
    pointer->is_behind_pointer = kind == TYPE_POINTER;
    return expression_select(pointer, displacement);
}
