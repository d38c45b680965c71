/* DWARF expressions, as far as they compute one word: an address or a value. */
#pragma once

#include "notes/bytes.h"

struct expression_context {
    void *context;
    bool (*read_register)(void *context, uint64_t dwarf_number, uint64_t *value);
    bool (*read_memory)(void *context, uint64_t address, size_t size, uint64_t *value);
    uint64_t bias;                    /* for DW_OP_addr */
    const uint64_t *cfa, *frame_base; /* NULL if unknown */
    bool pushes_cfa; /* before the first operation, as a register's rule in CFI expects */
};

bool expression_evaluate(struct bytes code, const struct expression_context *context,
                         uint64_t *result);
