#include "notes/layout.h"

/* struct user_regs_struct */
static const struct register_run general[] = {
    {"eax", 24, 4},    {"ebx", 0, 4},       {"ecx", 4, 4},
    {"edx", 8, 4},     {"esi", 12, 4},      {"edi", 16, 4},
    {"ebp", 20, 4},    {"esp", 60, 4},      {"eip", 48, 4},
    {"eflags", 56, 4}, {"cs", 52, 4},       {"ss", 64, 4},
    {"ds", 28, 4},     {"es", 32, 4},       {"fs", 36, 4},
    {"gs", 40, 4},     {"orig_eax", 44, 4}, {0},
};

/* The FXSAVE area */
static const struct register_run floating[] = {
    {"fcw", 0, 2}, {"fsw", 2, 2}, {"mxcsr", 24, 4}, {"st", 32, 16, 8}, {"xmm", 160, 16, 8}, {0},
};

static const struct register_run no_registers[] = {{0}};

static const struct register_set sets[] = {
    /* Segment descriptors. C libraries put the thread pointer in the first. */
    {"LINUX", NT_386_TLS, 16, no_registers},
    {"LINUX", NT_PRXFPREG, 512, floating},
    {0},
};

const struct note_layout note_layout_i386 = {
    .arch = "i386",
    .machine = EM_386,
    .format = {.word_size = 4},
    .general_size = 17 * 4,
    .general = general,
    .sets = sets,
};
