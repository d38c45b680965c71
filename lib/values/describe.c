#include "lib/values/describe.h"

#include <sys/param.h>

void describe_missing(struct description *out, enum missing missing)
{
    static const char *const names[] = {
        [MISSING_OPTIMIZED_OUT] = "optimized-out",
        [MISSING_REGISTER] = "register-lost",
        [MISSING_PROLOGUE] = "frame-not-set-up",
        [MISSING_GUESSED_FRAME] = "guessed-frame",
        [MISSING_BAD_ADDRESS] = "bad-address",
        [MISSING_NOT_DUMPED] = "not-dumped",
        [MISSING_THREAD_STORAGE] = "no-thread-storage",
        [MISSING_TYPE] = "unknown-type",
        [MISSING_UNREADABLE_DWARF] = "damaged-debug-info",
        [MISSING_LIMIT] = "limit",
    };
    out->shown->missing = names[missing];
}

size_t description_room(const struct description *out)
{
    static const uint8_t by_depth[] = {32, 16, 8, 4};

    return out->depth < LENGTH(by_depth) && *out->parts_left ? by_depth[out->depth] : 0;
}

/* Bases and anonymous members take no room, but each costs parts, so that loops end. */
static struct description add_member(struct description *out, const char *name, struct type type)
{
    struct description member = {ARENA_NEW(out->arena, struct inquest_variable), NULL, out->arena,
                                 out->depth + 1, .parts_left = out->parts_left};

    *out->parts_left -= *out->parts_left > 0;
    if (!member.shown)
        return member;
    *member.shown = (struct inquest_variable){.name = name, .type = type_name(type)};
    *(out->last_member ? &out->last_member->next : &out->shown->members) = member.shown;
    out->last_member = member.shown;
    return member;
}

struct inquest_variable *describe_member(struct description *out, const char *name,
                                         const struct typed_value *value)
{
    struct description member = add_member(out, name, value->type);

    if (member.shown)
        describe_value(&member, value);
    return member.shown;
}

/* An empty base, such as an allocator or a tag, is only noise. */
static bool has_data(struct type type, unsigned *bases_left)
{
    for (struct member member = {0}; type_next_member(type, &member);)
        if (!member.is_artificial &&
            (member.name || !*bases_left || (--*bases_left, has_data(member.type, bases_left))))
            return true;
    return type_is_declaration(type);
}

static void list_members(struct description *out, const struct typed_value *value, size_t room,
                         int nesting)
{
    size_t unnamed_room = room;

    for (struct member member = {0}; type_next_member(value->type, &member);) {
        if (member.is_artificial ||
            (!member.name && !has_data(member.type, &(unsigned){MAX_DIE_NESTING})))
            continue;
        size_t *left = member.name ? &room : &unnamed_room;
        if (!*left || (nesting && !*out->parts_left) || nesting == MAX_DIE_NESTING) {
            out->shown->is_truncated = true;
            return;
        }
        --*left;
        struct typed_value part = value_member(value, &member);
        struct inquest_variable *shown;
        if (!member.name && !member.is_base) {
            *out->parts_left -= *out->parts_left > 0;
            list_members(out, &part, description_room(out), nesting + 1);
        } else if ((shown = describe_member(out, member.name, &part)) && member.is_base) {
            shown->name = shown->type;
            shown->is_base = true;
        }
    }
}

void describe_members(struct description *out, const struct typed_value *value)
{
    list_members(out, value, description_room(out), 0);
}

size_t element_room(const struct description *out)
{
    return MIN(description_room(out), MAX_ELEMENTS);
}

void describe_count(struct description *out, uint64_t count)
{
    out->shown->length = count;
    out->shown->has_length = true;
    out->shown->is_truncated = count > element_room(out);
}

void describe_element(struct description *out, size_t index, const struct typed_value *element)
{
    static const char *const names[MAX_ELEMENTS] = {"[0]",  "[1]",  "[2]",  "[3]", "[4]",  "[5]",
                                                    "[6]",  "[7]",  "[8]",  "[9]", "[10]", "[11]",
                                                    "[12]", "[13]", "[14]", "[15]"};

    describe_member(out, names[index], element);
}

void describe_elements(struct description *out, const struct typed_value *first, uint64_t count)
{
    size_t shown = MIN(count, element_room(out));
    uint64_t size = 0;
    enum missing missing = shown ? value_size(first, &size) : NOT_MISSING;

    if (missing)
        return describe_missing(out, missing);
    describe_count(out, count);
    for (size_t i = 0; i < shown; i++) {
        struct typed_value element = value_part(first, first->type, i * size);
        describe_element(out, i, &element);
    }
}

static void describe_array(struct description *out, const struct typed_value *array)
{
    struct typed_value first = value_part(array, type_target(array->type), 0);
    size_t width = character_size(first.type);
    uint64_t length;
    enum missing missing = value_length(array, &length);

    /* An array of no stated length is shown as C uses it: as its address. */
    if (missing == MISSING_TYPE && array->is_in_memory)
        return describe_address(out, array->address);
    if (missing)
        return describe_missing(out, missing);
    if (width && length && !describe_text(out, &first, width, length, text_kind_of(first.type)))
        return;
    describe_elements(out, &first, length);
}

void describe_internal_member(struct description *out, const char *name,
                              const struct typed_value *value)
{
    struct description member = add_member(out, name, value->type);

    if (!member.shown)
        return;
    member.shown->is_internal = true;
    if (type_kind(value->type) == TYPE_POINTER)
        describe_pointer_itself(&member, value);
    else
        describe_scalar(&member, value);
}

/* Says once what it would say of every member. */
static void merge_missing_members(struct description *out)
{
    struct inquest_variable *shown = out->shown;

    for (const struct inquest_variable *member = shown->members; member; member = member->next)
        if (!member->missing || member->missing != shown->members->missing || member->members ||
            member->text)
            return;
    if (!shown->members || shown->is_truncated || shown->value)
        return;
    shown->missing = shown->members->missing;
    shown->members = out->last_member = NULL;
}

static void describe_aggregate(struct description *out, const struct typed_value *value)
{
    struct typed_value defined = *value;

    if (describe_container(out, value))
        return;
    if (!description_room(out)) {
        out->shown->is_truncated = true;
        return;
    }
    defined.type = type_define(value->type);
    if (type_is_declaration(defined.type))
        describe_missing(out, MISSING_TYPE);
    else if (!describe_rust_enum(out, &defined))
        describe_members(out, &defined);
    merge_missing_members(out);
}

void describe_value(struct description *out, const struct typed_value *value)
{
    if (value->missing)
        return describe_missing(out, value->missing);
    switch (type_kind(value->type)) {
    case TYPE_STRUCT:
    case TYPE_UNION:
        return describe_aggregate(out, value);
    case TYPE_ARRAY:
        describe_array(out, value);
        return merge_missing_members(out);
    case TYPE_POINTER:
        return describe_pointer(out, value);
    case TYPE_REFERENCE:
        return describe_reference(out, value);
    default:
        return describe_scalar(out, value);
    }
}
