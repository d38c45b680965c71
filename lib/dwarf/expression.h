/* DWARF expressions, as far as they compute one number: an address or a value. location.h splits
 * those that describe more. */
#pragma once

#include "lib/dwarf/typed_number.h"

/* What only the expressions of variables need, and those of CFI do not. */
struct expression_extras {
    /* Each takes the context's `context`. A type's offset is within the expression's unit. */
    bool (*base_type)(void *context, uint64_t offset, struct number_type *type);
    bool (*indexed_address)(void *context, uint64_t index, uint64_t *address);
    bool (*thread_local_address)(void *context, uint64_t offset, uint64_t *address);
    bool (*typed_register)(void *context, uint64_t dwarf_number, struct number_type type,
                           struct typed_number *value);
    /* What `code` would have given on entry to the function. */
    bool (*entry_value)(void *context, struct bytes code, struct typed_number *value);
    /* For DW_OP_GNU_parameter_ref and DW_OP_GNU_variable_value. It takes the operand. */
    bool (*referenced_value)(void *context, unsigned operation, struct bytes *code,
                             struct typed_number *value);
};

struct expression_context {
    void *context;
    bool (*read_register)(void *context, uint64_t dwarf_number, uint64_t *value);
    bool (*read_memory)(void *context, uint64_t address, size_t size, uint64_t *value);
    uint64_t bias;                    /* for DW_OP_addr */
    const uint64_t *cfa, *frame_base; /* NULL if unknown */
    /* Pushed before the first operation: the CFA for a register's rule in CFI, or the object's
     * address for a virtual base. May be NULL. */
    const uint64_t *pushed;
    const struct expression_extras *extras; /* may be NULL */
};

bool expression_evaluate_typed(struct bytes code, const struct expression_context *context,
                               struct typed_number *result);
bool expression_evaluate(struct bytes code, const struct expression_context *context,
                         uint64_t *result);

/* Gives DWARF 5's code for an operation that began as a GNU extension. */
unsigned expression_take_operation(struct bytes *code);

/* Is it just the name of a register? */
bool expression_is_register(struct bytes code, unsigned *dwarf_number);
