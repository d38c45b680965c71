#include "notes/layout.h"

/* struct user_regs_struct */
static const struct register_run general[] = {
    {"pc", 0, 8},
    {"ra", 8, 8},
    {"sp", 16, 8},
    {"gp", 24, 8},
    {"tp", 32, 8},
    {"t", 40, 8, 3},
    {"s", 64, 8, 2},
    {"a", 80, 8, 8},
    {"s", 144, 8, 10, 2},
    {"t", 224, 8, 4, 3},
    {0},
};

static const struct register_run floating[] = {{"f", 0, 8, 32}, {"fcsr", 256, 4}, {0}};

static const struct register_set sets[] = {
    {"CORE", NT_FPREGSET, 260, floating},
    {0},
};

const struct note_layout note_layout_riscv64 = {
    .arch = "riscv64",
    .machine = EM_RISCV,
    .format = {.word_size = 8},
    .general_size = 32 * 8,
    .general = general,
    .sets = sets,
};
