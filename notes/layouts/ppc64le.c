#include "notes/layout.h"

/* struct user_pt_regs */
static const struct register_run general[] = {
    {"r", 0, 8, 32},  {"nip", 256, 8}, {"msr", 264, 8},   {"orig_r3", 272, 8},
    {"ctr", 280, 8},  {"lr", 288, 8},  {"xer", 296, 8},   {"cr", 304, 8},
    {"trap", 320, 8}, {"dar", 328, 8}, {"dsisr", 336, 8}, {0},
};

static const struct register_run floating[] = {{"f", 0, 8, 32}, {"fpscr", 256, 8}, {0}};
static const struct register_run altivec[] = {{"vr", 0, 16, 32}, {0}};

static const struct register_set sets[] = {
    {"CORE", NT_FPREGSET, 264, floating},
    {"LINUX", NT_PPC_VMX, 512, altivec},
    {0},
};

const struct note_layout note_layout_ppc64le = {
    .arch = "ppc64le",
    .machine = EM_PPC64,
    .format = {.word_size = 8},
    .general_size = 48 * 8,
    .general = general,
    .sets = sets,
};
