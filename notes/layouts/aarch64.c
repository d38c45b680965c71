#include "notes/layouts/aarch64.h"

#include "notes/layout.h"

/* struct user_pt_regs */
static const struct register_run general[] = {
    {"x", 0, 8, 31}, {"sp", 248, 8}, {"pc", 256, 8}, {"pstate", 264, 8}, {0},
};

static const struct register_run floating[] = {
    {"v", 0, 16, 32}, {"fpsr", 512, 4}, {"fpcr", 516, 4}, {0}};
static const struct register_run tls[] = {{"tpidr", 0, 8}, {0}};
static const struct register_run pac_mask[] = {{"pauth_dmask", 0, 8}, {"pauth_cmask", 8, 8}, {0}};
/* struct user_sve_header: the length of a vector, in bytes */
static const struct register_run sve[] = {{"vl", 8, 2}, {0}};
static const struct register_run streaming_sve[] = {{"svl", 8, 2}, {0}};

static const struct register_set sets[] = {
    {"CORE", NT_FPREGSET, 520, floating},
    {"LINUX", NT_ARM_TLS, 8, tls},
    {"LINUX", NT_ARM_PAC_MASK, 16, pac_mask, .needed_for_unwinding = true},
    {"LINUX", NT_ARM_SVE, 16, sve, .needed_for_unwinding = true},
    {"LINUX", NT_ARM_SSVE, 16, streaming_sve, .needed_for_unwinding = true},
    {0},
};

const struct note_layout note_layout_aarch64 = {
    .arch = "aarch64",
    .machine = EM_AARCH64,
    .format = {.word_size = 8},
    .general_size = 34 * 8,
    .general = general,
    .sets = sets,
};
