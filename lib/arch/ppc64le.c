#include "lib/arch/arch.h"

enum { R0, SP, R13 = 13, R31 = 31, DWARF_LR = 65 };

static const struct register_map sigcontext = {
    .pc_slot = 32, .spans = {{R0, 0, 32}, {REGISTER_SPECIAL_LINK, 36, 1}}};

static const struct signal_layout signal_layouts[] = {
    {
        .map = &sigcontext,
        .registers = 360,
        .has_info = true,
        .info = 1888,
        /* addi r1, r1, 128; li r0, 172; sc */
        .trampolines = {CODE_BYTES("\x80\0\x21\x38\xac\0\0\x38\x02\0\0\x44")},
        /* uc_flags; uc_link */
        .marks = {MARK_EQUAL(128, 8, 0), MARK_EQUAL(136, 8, 0), MARK_SIGNAL_NUMBER(328)},
    },
    {0},
};

static const struct frame_record frame_records[] = {{SP, 0, 16}, {0}};

const struct arch arch_ppc64le = {
    .notes = &note_layout_ppc64le,
    .general_count = 32,
    .sp = SP,
    .fp = R31,
    .link = REGISTER_SPECIAL_LINK,
    .special_link_number = DWARF_LR,
    .preserved = REGISTER_BITS(R13, R31),
    .stack_alignment = 16,
    .thread_map = {.pc_slot = 32, .spans = {{R0, 0, 32}, {REGISTER_SPECIAL_LINK, 36, 1}}},
    .signal_layouts = signal_layouts,
    .frame_records = frame_records,
    .decode = decode_ppc64le,
    .instruction_alignment = 4,
    .call_sizes = {4},
    .syscall_instruction = CODE_BYTES("\x02\0\0\x44"),
    .syscall_register = R0,
    .syscall_arguments = {3, 4, 5},
    .first_argument_slot = 34,
    .exit_syscall = 1,
    .execve_syscall = 11,
};
