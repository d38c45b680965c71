#include "notes/layout.h"

/* struct user_regs_struct */
static const struct register_run general[] = {
    {"rax", 80, 8},      {"rbx", 40, 8},      {"rcx", 88, 8},       {"rdx", 96, 8},
    {"rsi", 104, 8},     {"rdi", 112, 8},     {"rbp", 32, 8},       {"rsp", 152, 8},
    {"r8", 72, 8},       {"r9", 64, 8},       {"r10", 56, 8},       {"r11", 48, 8},
    {"r12", 24, 8},      {"r13", 16, 8},      {"r14", 8, 8},        {"r15", 0, 8},
    {"rip", 128, 8},     {"eflags", 144, 8},  {"cs", 136, 8},       {"ss", 160, 8},
    {"fs_base", 168, 8}, {"gs_base", 176, 8}, {"orig_rax", 120, 8}, {0},
};

/* The FXSAVE area */
static const struct register_run floating[] = {
    {"fcw", 0, 2}, {"fsw", 2, 2}, {"mxcsr", 24, 4}, {"st", 32, 16, 8}, {"xmm", 160, 16, 16}, {0},
};

static const struct register_set sets[] = {
    {"CORE", NT_FPREGSET, 512, floating},
    {0},
};

const struct note_layout note_layout_x86_64 = {
    .arch = "x86_64",
    .machine = EM_X86_64,
    .format = {.word_size = 8},
    .general_size = 27 * 8,
    .general = general,
    .sets = sets,
};
