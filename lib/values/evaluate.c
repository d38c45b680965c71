#include "lib/values/evaluate.h"

#include "lib/values/entry_value.h"
#include "lib/values/thread_local.h"
#include "lib/values/value.h"

/* An expression can lead to others: in the callers, or of other variables. */
enum { MAX_NESTING = 64, MAX_NESTED_EVALUATIONS = 256 };

struct evaluation {
    struct value_frame *frame;
    const struct location *location;
    enum missing missing; /* the first reason that was met */
};

static bool succeeds(struct evaluation *evaluation, enum missing missing)
{
    if (!evaluation->missing)
        evaluation->missing = missing;
    return !missing;
}

static bool read_register(void *context, uint64_t number, uint64_t *word)
{
    struct evaluation *evaluation = context;
    struct byte_format format = value_frame_format(evaluation->frame);
    uint8_t bytes[8];

    /* Compilers keep integers in vector registers too. */
    if (!value_frame_register(evaluation->frame, number, false, bytes, format.word_size))
        return succeeds(evaluation, MISSING_REGISTER);
    *word = bytes_decode(bytes, format.word_size, format);
    return true;
}

static bool read_memory(void *context, uint64_t address, size_t size, uint64_t *word)
{
    struct evaluation *evaluation = context;
    uint8_t bytes[8];

    if (!succeeds(evaluation, value_frame_read(evaluation->frame, address, bytes, size)))
        return false;
    *word = bytes_decode(bytes, size, value_frame_format(evaluation->frame));
    return true;
}

static bool read_base_type(void *context, uint64_t offset, struct number_type *number)
{
    const struct evaluation *evaluation = context;
    struct type type = {evaluation->frame->site->unit->info};
    uint64_t size;

    if (!location_find_die(evaluation->location, offset, true, &type.die) || !type_encoding(type) ||
        !type_size(type, &size) || !size || size > 16)
        return false;
    *number = (struct number_type){(uint8_t)size, type_kind(type) == TYPE_FLOAT ? NUMBER_FLOAT
                                                  : type_is_signed(type)        ? NUMBER_SIGNED
                                                                                : NUMBER_UNSIGNED};
    return true;
}

static bool read_indexed_address(void *context, uint64_t index, uint64_t *address)
{
    return location_indexed_address(((struct evaluation *)context)->location, index, address);
}

static bool find_thread_local(void *context, uint64_t offset, uint64_t *address)
{
    struct evaluation *evaluation = context;
    const struct value_frame *frame = evaluation->frame;

    if (!thread_local_block(value_frame_map(frame), frame->named->thread, frame->module, address))
        return succeeds(evaluation, MISSING_THREAD_STORAGE);
    /* In split DWARF, gcc gives the address as linked in place of the offset. */
    const struct elf_segment *segment = elf_layout_find(&frame->module->layout, PT_TLS);
    bool is_offset = offset < segment->memory_size,
         is_address = evaluation->location->unit->split.handle &&
                      offset - segment->address < segment->memory_size;
    *address += is_address ? offset - segment->address : offset;
    return is_offset != is_address || succeeds(evaluation, MISSING_THREAD_STORAGE);
}

static bool read_typed_register(void *context, uint64_t number, struct number_type type,
                                struct typed_number *value)
{
    struct evaluation *evaluation = context;
    uint8_t bytes[16];

    if (!value_frame_register(evaluation->frame, number, type.kind == NUMBER_FLOAT, bytes,
                              type.size))
        return succeeds(evaluation, MISSING_REGISTER);
    *value = number_from_bytes(type, bytes, value_frame_format(evaluation->frame));
    return true;
}

/* The forms that compilers write: a register, a register of some type, or what one points to. */
static bool read_entry_value(void *context, struct bytes code, struct typed_number *value)
{
    struct evaluation *evaluation = context;
    struct number_type type = {code.format.word_size};
    struct passed_argument wanted = {0};

    if (!expression_is_register(code, &wanted.reg)) {
        unsigned operation = expression_take_operation(&code);
        wanted.is_pointee = operation >= DW_OP_breg0 && operation <= DW_OP_breg31;
        wanted.reg = wanted.is_pointee ? operation - DW_OP_breg0 : (unsigned)bytes_uleb(&code);
        if (wanted.is_pointee && bytes_sleb(&code) == 0 &&
            ((operation = bytes_u8(&code)) == DW_OP_deref || operation == DW_OP_deref_size))
            type.size = operation == DW_OP_deref ? type.size : bytes_u8(&code);
        else if (operation != DW_OP_regval_type ||
                 !read_base_type(context, bytes_uleb(&code), &type))
            return succeeds(evaluation, MISSING_OPTIMIZED_OUT);
        if (bytes_left(&code) || !type.size || type.size > 16)
            return false;
    }
    if (!frame_entry_value(evaluation->frame, &wanted, value) ||
        (value->type.kind == NUMBER_FLOAT && type.kind == NUMBER_FLOAT &&
         value->type.size != type.size))
        return succeeds(evaluation, MISSING_OPTIMIZED_OUT);
    if (type.size <= 8)
        *value = number_from_word(type, value->low);
    if (type.kind == NUMBER_GENERIC)
        value->type.size = code.format.word_size;
    return true;
}

static bool read_referenced_value(void *context, unsigned operation, struct bytes *code,
                                  struct typed_number *value)
{
    struct evaluation *evaluation = context;
    bool is_parameter = operation == DW_OP_GNU_parameter_ref;
    uint64_t offset =
        bytes_unsigned(code, is_parameter ? 4 : location_reference_size(evaluation->location));
    Dwarf_Die die;

    if (!location_find_die(evaluation->location, offset, is_parameter, &die))
        return false;
    if (is_parameter)
        return frame_entry_value(evaluation->frame,
                                 &(struct passed_argument){.parameter = die.addr}, value) ||
               succeeds(evaluation, MISSING_OPTIMIZED_OUT);
    struct typed_value variable = value_of_variable(evaluation->frame, die);
    if (!succeeds(evaluation, value_number(&variable, &value->low)))
        return false;
    *value = number_from_word(value->type, value->low);
    return true;
}

static const struct expression_extras extras = {read_base_type,    read_indexed_address,
                                                find_thread_local, read_typed_register,
                                                read_entry_value,  read_referenced_value};

bool evaluation_is_cut_short(const struct frame_model *model)
{
    return model->nested_evaluations > MAX_NESTED_EVALUATIONS;
}

enum missing frame_evaluate(struct value_frame *frame, const struct location *location,
                            struct bytes code, const uint64_t *pushed, struct typed_number *result)
{
    struct frame_model *model = frame->model;
    struct evaluation evaluation = {frame, location};
    struct expression_context context = {&evaluation,
                                         read_register,
                                         read_memory,
                                         frame->module->bias,
                                         frame->has_cfa ? &frame->cfa : NULL,
                                         frame->frame_base_missing ? NULL : &frame->frame_base,
                                         pushed,
                                         &extras};

    model->nested_evaluations = model->evaluation_depth ? model->nested_evaluations + 1 : 0;
    if (model->evaluation_depth == MAX_NESTING)
        model->nested_evaluations += MAX_NESTED_EVALUATIONS;
    if (evaluation_is_cut_short(model))
        return MISSING_LIMIT;
    model->evaluation_depth++;
    bool is_done = expression_evaluate_typed(code, &context, result);
    model->evaluation_depth--;

    unsigned first = bytes_u8(&code);
    return is_done                                             ? NOT_MISSING
           : first == DW_OP_fbreg && frame->frame_base_missing ? frame->frame_base_missing
           : first == DW_OP_call_frame_cfa && !frame->has_cfa  ? MISSING_REGISTER
           : evaluation.missing                                ? evaluation.missing
                                                               : MISSING_OPTIMIZED_OUT;
}
