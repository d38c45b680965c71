#include "notes/layout.h"

/* struct pt_regs */
static const struct register_run general[] = {
    {"r", 0, 4, 13}, {"sp", 52, 4},      {"lr", 56, 4}, {"pc", 60, 4},
    {"cpsr", 64, 4}, {"orig_r0", 68, 4}, {0},
};

static const struct register_run vfp[] = {{"d", 0, 8, 32}, {"fpscr", 256, 4}, {0}};

static const struct register_set sets[] = {
    {"LINUX", NT_ARM_VFP, 260, vfp},
    {0},
};

const struct note_layout note_layout_arm = {
    .arch = "arm",
    .machine = EM_ARM,
    .format = {.word_size = 4},
    .general_size = 18 * 4,
    .general = general,
    .sets = sets,
};
