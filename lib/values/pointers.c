/* Pointers and references, and what they lead to. */
#include "lib/base/text.h"
#include "lib/elf/demangle.h"
#include "lib/elf/symbol_table.h"
#include "lib/values/describe.h"
#include "lib/values/pieces.h"

#include <sys/param.h>
#include <xxhash.h>

static void describe_target_missing(struct description *out, enum missing missing)
{
    struct inquest_variable reason = {0};

    describe_missing(&(struct description){&reason}, missing);
    out->shown->target_missing = reason.missing;
}

uint64_t describe_pointer_itself(struct description *out, const struct typed_value *pointer)
{
    uint64_t address = 0;
    enum missing missing = value_number(pointer, &address);

    if (missing)
        describe_missing(out, missing);
    else
        describe_address(out, address);
    return missing ? 0 : address;
}

void describe_shared(struct description *out, const struct typed_value *object)
{
    struct described_object {
        struct inquest_variable shown;
        size_t parts;
    };
    struct table *table = &object->frame->model->described_objects;
    uint64_t identity[] = {object->address, type_key(type_peel(object->type))},
             key = XXH3_64bits(identity, sizeof identity);

    if (!object->is_in_memory || out->depth || out->wrappers ||
        !(type_is_aggregate(object->type) || type_kind(object->type) == TYPE_ARRAY))
        return describe_value(out, object);
    struct described_object *found = table_get(table, key);
    if (!found && (found = ARENA_NEW(out->arena, struct described_object))) {
        size_t parts_left = *out->parts_left;
        describe_value(
            &(struct description){&found->shown, .arena = out->arena, .parts_left = &parts_left},
            object);
        found->parts = *out->parts_left - parts_left;
        table_put(table, key, found);
    }
    if (!found)
        return;
    struct inquest_variable own = *out->shown;
    *out->shown = found->shown;
    out->shown->name = own.name;
    out->shown->type = own.type;
    out->shown->is_argument = own.is_argument;
    out->shown->value = found->shown.value ? found->shown.value : own.value;
    *out->parts_left -= MIN(found->parts, *out->parts_left);
}

/* The symbol's address is given as it is in the process. */
static bool find_symbol(const struct value_frame *frame, uint64_t address, struct symbol *symbol)
{
    struct module *module = module_map_find(value_frame_map(frame), address);

    if (!module_symbol_at(value_frame_map(frame), module, address, symbol))
        return false;
    symbol->address += module->bias;
    return true;
}

/* A C++ object with virtual functions starts with a pointer into its class's table of them. Returns
 * "vtable for Square" if that class is not the declared one: a derived class, or a wrong cast. */
static const char *other_vtable(const struct typed_value *object)
{
    const struct value_frame *frame = object->frame;
    const char *declared = type_bare_name(object->type);
    struct symbol symbol;
    uint64_t first_word;

    if (!object->is_in_memory ||
        !address_space_word(frame->model->unwinder->space, object->address, &first_word) ||
        !find_symbol(frame, first_word, &symbol) || !text_starts_with(symbol.name, "_ZTV"))
        return NULL;
    const char *name = readable_name(symbol.name, &frame->model->unwinder->arena);
    size_t length = strcspn(declared, "<");
    const char *end = name ? name + strcspn(name, "<") : NULL;
    bool is_declared = end && (size_t)(end - name) > length &&
                       strncmp(end - length, declared, length) == 0 &&
                       strchr(" :", *(end - length - 1));
    return is_declared ? NULL : name;
}

void describe_pointee(struct description *out, const struct typed_value *pointer,
                      const struct typed_value *pointee)
{
    struct typed_value target = *pointee;
    uint64_t address = describe_pointer_itself(out, pointer);
    uint8_t byte;

    if (target.missing || (!address && !out->shown->missing) || !description_room(out) ||
        type_kind(target.type) == TYPE_VOID || type_kind(target.type) == TYPE_FUNCTION)
        return;
    enum missing missing = target.is_in_memory ? value_read(&target, &byte, 1) : NOT_MISSING;
    if (missing)
        return describe_target_missing(out, missing);
    if (!type_is_aggregate(target.type))
        return (void)describe_member(out, "*", &target);

    /* What is pointed to gives its members or text, but the value stays the pointer's. */
    struct inquest_variable own = *out->shown;
    describe_shared(out, &target);
    if (out->shown->value != own.value) {
        *out->shown = own;
        out->last_member = NULL;
        describe_member(out, "*", &target);
    }
    out->shown->missing = own.missing;
    out->shown->symbol = other_vtable(&target);
}

static const char *function_at(const struct value_frame *frame, uint64_t pointer)
{
    uint64_t address = arch_code_address(frame->arch, pointer);
    struct symbol symbol;

    return find_symbol(frame, address, &symbol) && symbol.address == address
               ? readable_name(symbol.name, &frame->model->unwinder->arena)
               : NULL;
}

/* Rust's references and boxes always point to a live value. */
static bool is_safe_pointer(struct type type)
{
    const char *name = type_bare_name(type);

    return *name == '&' || text_starts_with(name, "alloc::boxed::Box<");
}

void describe_pointer(struct description *out, const struct typed_value *pointer)
{
    struct typed_value target = value_target(pointer);
    struct type type = target.type;
    size_t width = character_size(type);
    struct location_piece piece;

    if (!width && ((out->shown->is_argument && type_is_aggregate(type)) ||
                   is_safe_pointer(pointer->type) || value_is_implicit_pointer(pointer, &piece)))
        return describe_pointee(out, pointer, &target);
    uint64_t address = describe_pointer_itself(out, pointer);
    if (address && type_kind(type) == TYPE_FUNCTION)
        out->shown->symbol = function_at(pointer->frame, address);
    if (!width || (!address && !out->shown->missing))
        return;
    enum missing missing = describe_text(out, &target, width, UINT64_MAX, text_kind_of(type));
    if (address && missing != MISSING_TYPE)
        describe_target_missing(out, missing);
}

/* A reference to a number is shown as the number. */
void describe_reference(struct description *out, const struct typed_value *reference)
{
    struct typed_value target = value_target(reference);

    if (type_is_aggregate(target.type) || type_kind(target.type) == TYPE_FUNCTION ||
        type_kind(target.type) == TYPE_REFERENCE)
        describe_pointee(out, reference, &target);
    else
        describe_value(out, &target);
}
