#include "notes/layout.h"

/* s390_regs */
static const struct register_run general[] = {
    {"r", 16, 8, 16}, {"pswm", 0, 8}, {"pswa", 8, 8}, {"orig_r2", 208, 8}, {0},
};

static const struct register_run floating[] = {{"f", 8, 8, 16}, {"fpc", 0, 4}, {0}};

static const struct register_set sets[] = {
    /* Leaf functions park general registers, the stack pointer too, in floating-point ones. */
    {"CORE", NT_FPREGSET, 136, floating, .needed_for_unwinding = true},
    {0},
};

const struct note_layout note_layout_s390x = {
    .arch = "s390x",
    .machine = EM_S390,
    .format = {.word_size = 8, .big_endian = true},
    .general_size = 27 * 8,
    .general = general,
    .sets = sets,
};
