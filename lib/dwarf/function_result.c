#include "lib/dwarf/function_result.h"

#include "lib/dwarf/producer.h"
#include "lib/dwarf/reference.h"
#include "lib/elf/symbol_table.h"

/* Types nest, and damaged ones may do so for ever. */
enum { MAX_TYPES_VISITED = 4096 };

struct flattening {
    struct type_shape shape;
    const struct arch *arch;
    unsigned types_left;
};

/* Is the member function a copy or move constructor of the class? */
static bool is_copier(struct type class, Dwarf_Die function, const char *name)
{
    const char *class_name = type_bare_name(class);
    size_t length = strcspn(class_name, "<");
    Dwarf_Die child;

    if (strncmp(name, class_name, length) != 0 || name[length])
        return false;
    FOR_EACH_CHILD (child, &function)
        if (!die_has(&child, DW_AT_artificial)) {
            struct type parameter = type_of(class.info, child);
            return type_kind(parameter) == TYPE_REFERENCE &&
                   strcmp(type_bare_name(type_target(parameter)), class_name) == 0;
        }
    return false;
}

/* Do the class's own declarations make it "non-trivial for the purposes of calls", in the words of
 * the C++ ABI? clang says so outright; gcc does not. */
static bool class_is_pinned(struct type class)
{
    bool has_deleted_copier = false, has_copier = false;
    uint64_t convention;
    Dwarf_Die child;

    if (die_number(&class.die, DW_AT_calling_convention, &convention))
        return convention == DW_CC_pass_by_reference;
    FOR_EACH_CHILD (child, &class.die) {
        const char *name = die_string(class.info, &child, DW_AT_name);
        uint64_t defaulted = DW_DEFAULTED_no;
        if (die_has(&child, DW_AT_virtuality))
            return true;
        if (dwarf_tag(&child) != DW_TAG_subprogram || !name || die_has(&child, DW_AT_artificial) ||
            (*name != '~' && !is_copier(class, child, name)))
            continue;
        die_number(&child, DW_AT_defaulted, &defaulted);
        if (die_has(&child, DW_AT_deleted))
            has_deleted_copier |= *name != '~';
        else if (defaulted != DW_DEFAULTED_in_class)
            return true;
        else
            has_copier |= *name != '~';
    }
    return has_deleted_copier && !has_copier;
}

static bool add_scalar(struct type_shape *shape, enum scalar_kind kind, uint64_t offset,
                       uint64_t size)
{
    if (shape->count == LENGTH(shape->scalars) || !size || size > shape->size ||
        offset > shape->size - size)
        return false;
    shape->scalars[shape->count++] = (struct scalar){kind, (uint32_t)offset, (uint32_t)size};
    return true;
}

/* Two of one size lie side by side in a complex number, and in a pointer to a member function. */
static bool add_aligned(struct type_shape *shape, enum scalar_kind kind, uint64_t offset,
                        uint64_t size, unsigned count)
{
    size /= count;
    shape->has_misaligned |= size && offset % size;
    return add_scalar(shape, kind, offset, size) &&
           (count == 1 || add_scalar(shape, kind, offset + size, size));
}

static enum scalar_kind float_kind(struct type type)
{
    enum float_format format = type_float_format(type);

    return format == FLOAT_X87 || format == FLOAT_DOUBLE_PAIR ? SCALAR_EXTENDED : SCALAR_FLOAT;
}

static bool flatten(struct flattening *flattening, struct type type, uint64_t offset);

static bool flatten_members(struct flattening *flattening, struct type type, uint64_t offset)
{
    struct type_shape *shape = &flattening->shape;

    for (struct member member = {0}; !shape->is_pinned && type_next_member(type, &member);) {
        uint64_t at = offset + member.bit_offset / 8;
        if (member.bit_size ? !add_scalar(shape, SCALAR_INTEGER, at,
                                          (member.bit_offset % 8 + member.bit_size + 7) / 8)
                            : !flatten(flattening, member.type, at))
            return false;
    }
    return true;
}

static bool flatten_elements(struct flattening *flattening, struct type array, uint64_t offset)
{
    uint64_t length, size;

    if (!type_length(array, &length) || !type_size(type_target(array), &size))
        return false;
    for (uint64_t i = 0; i < length; i++)
        if (!flatten(flattening, type_target(array), offset + i * size))
            return false;
    return true;
}

static bool flatten(struct flattening *flattening, struct type type, uint64_t offset)
{
    struct type_shape *shape = &flattening->shape;
    uint64_t size;

    type = type_define(type);
    if (!flattening->types_left-- || !type_size(type, &size))
        return false;
    enum type_kind kind = type_kind(type);
    switch (kind) {
    case TYPE_STRUCT:
    case TYPE_UNION:
        shape->has_union |= kind == TYPE_UNION;
        shape->is_pinned |= class_is_pinned(type);
        return flatten_members(flattening, type, offset);
    case TYPE_ARRAY:
        return die_has(&type.die, DW_AT_GNU_vector)
                   ? add_aligned(shape, SCALAR_VECTOR, offset, size, 1)
                   : flatten_elements(flattening, type, offset);
    case TYPE_FLOAT:
    case TYPE_COMPLEX:
        return add_aligned(shape, float_kind(type), offset, size, kind == TYPE_COMPLEX ? 2 : 1);
    case TYPE_POINTER:
    case TYPE_REFERENCE:
    case TYPE_MEMBER_POINTER:
        return add_aligned(shape, SCALAR_POINTER, offset, size,
                           size > arch_word_size(flattening->arch) ? 2 : 1);
    default:
        return kind != TYPE_OTHER && add_aligned(shape, SCALAR_INTEGER, offset, size, 1);
    }
}

static bool is_variadic(struct debug_info *info, Dwarf_Die function)
{
    Dwarf_Die child;

    die_follow(info, &function, DW_AT_abstract_origin, &function);
    FOR_EACH_CHILD (child, &function)
        if (dwarf_tag(&child) == DW_TAG_unspecified_parameters)
            return true;
    return false;
}

/* Rust and Fortran follow C only for a result of one word. Go follows it in nothing. */
static bool follows_convention(struct debug_info *info, Dwarf_Die function,
                               const struct type_shape *shape)
{
    uint64_t language = die_language(&function), convention = DW_CC_normal;

    if (die_inherit(info, &function, DW_AT_calling_convention))
        die_number(&function, DW_AT_calling_convention, &convention);
    if (convention != DW_CC_normal || language == DW_LANG_Go)
        return false;
    return language_is_c(language) || language_is_cxx(language) ||
           (!shape->is_aggregate && shape->scalars->kind <= SCALAR_POINTER &&
            shape->size <= debug_info_format(info).word_size);
}

struct inquest_result function_result(struct debug_info *info, Dwarf_Die function)
{
    const struct elf_header *header = &image_debug_file(info->image)->layout.header;
    struct flattening flattening = {.arch = debug_info_arch(info), .types_left = MAX_TYPES_VISITED};
    struct type type = type_define(type_of(info, function));
    struct type_shape *shape = &flattening.shape;
    enum type_kind kind = type_kind(type);

    if (!flattening.arch || !function_has_types(info, function))
        return (struct inquest_result){INQUEST_RESULT_UNKNOWN};
    if (kind == TYPE_VOID)
        return (struct inquest_result){INQUEST_RESULT_NONE};
    if (!type_size(type, &shape->size))
        return (struct inquest_result){INQUEST_RESULT_UNKNOWN};
    shape->is_complex = kind == TYPE_COMPLEX;
    shape->is_aggregate = kind == TYPE_STRUCT || kind == TYPE_UNION ||
                          (kind == TYPE_MEMBER_POINTER && shape->size > header->format.word_size);
    if ((shape->size <= MAX_SHAPE_SIZE && !flatten(&flattening, type, 0)) ||
        !follows_convention(info, function, shape))
        return (struct inquest_result){INQUEST_RESULT_UNKNOWN};
    return result_place(flattening.arch, shape, header->flags, is_variadic(info, function));
}

/* The symbol decides, since DW_AT_external stays on a copy such as "f.isra.0", and on a function
 * that was made local at link time. */
static bool has_unseen_callers(struct debug_info *info, Dwarf_Die function, uint64_t entry)
{
    struct image *image = info->image;
    struct symbol symbol;

    if (!symbol_table_find(image_symbols(image), entry, &symbol) || !symbol.is_global ||
        symbol.name[strcspn(symbol.name, ".@")] == '.')
        return false;
    /* gcc makes a local function global if it puts a caller in another partition. */
    return !die_is_by_gcc_lto(info, function) ||
           symbol_is_exported(image->binary, image_debug_file(image), symbol.name);
}

bool function_keeps_convention(struct debug_info *info, Dwarf_Die function, uint64_t entry)
{
    return function_is_unoptimised(info, function) || has_unseen_callers(info, function, entry);
}
