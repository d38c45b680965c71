#include "notes/layouts/loongarch64.h"

#include "notes/layout.h"

/* Older C libraries lack these in <elf.h>. */
enum { MACHINE_LOONGARCH = 258 };
/* struct user_pt_regs. Slot 0 is left out: r0 is always zero, and the kernel uses its slot as a
 * flag while the thread is in a system call. */
static const struct register_run general[] = {
    {"r", 8, 8, 31, 1}, {"orig_a0", 256, 8}, {"era", 264, 8}, {"badv", 272, 8}, {0},
};

static const struct register_run floating[] = {
    {"f", 0, 8, 32},
    {"fcc", 256, 1, 8},
    {"fcsr", 264, 4},
    {0},
};
static const struct register_run cpucfg[] = {{"cpucfg", 0, 4, 64}, {0}};
static const struct register_run lsx[] = {{"vr", 0, 16, 32}, {0}};
static const struct register_run lasx[] = {{"xr", 0, 32, 32}, {0}};
static const struct register_run lbt[] = {
    {"scr", 0, 8, 4}, {"eflags", 32, 4}, {"ftop", 36, 4}, {0}};

static const struct register_set sets[] = {
    {"CORE", NT_FPREGSET, 268, floating}, {"LINUX", NOTE_CPUCFG, 256, cpucfg},
    {"LINUX", NOTE_LSX, 512, lsx},        {"LINUX", NOTE_LASX, 1024, lasx},
    {"LINUX", NOTE_LBT, 40, lbt},         {0},
};

const struct note_layout note_layout_loongarch64 = {
    .arch = "loongarch64",
    .machine = MACHINE_LOONGARCH,
    .format = {.word_size = 8},
    .general_size = 45 * 8,
    .general = general,
    .sets = sets,
};
