#include "lib/arch/arch.h"

#include <elf.h>

enum { RA = 1, SP, GP, TP, S0 = 8, S1, A7 = 17, S2, S11 = 27 };

static const struct register_map sigcontext = {.pc_slot = 0, .spans = {{RA, 1, 31}}};

static const struct signal_layout signal_layouts[] = {
    {
        .map = &sigcontext,
        .registers = 304,
        .has_info = true,
        /* li a7, 139; ecall */
        .trampolines = {CODE_BYTES("\x93\x08\xb0\x08\x73\0\0\0")},
        /* uc_flags; uc_link */
        .marks = {MARK_SIGNAL_NUMBER(0), MARK_EQUAL(128, 8, 0), MARK_EQUAL(136, 8, 0)},
    },
    {0},
};

static const struct frame_record frame_records[] = {{S0, -16, -8, 0}, {0}};

/* f0-31. */
static const struct float_run float_runs[] = {
    {32, 32, 8, 8, NT_FPREGSET, 0, REGISTER_BITS(8, 9) | REGISTER_BITS(18, 27), 8, 256}, {0}};

static const struct result_rules results = {
    .banks_for = BANKS_FOR_PAIRS,
    .banks = {{SCALAR_FLOAT, 2, 2, "fa", 0, 42},
              {SCALAR_FLOAT, 4, 2, "fa", 0, 42},
              {SCALAR_FLOAT, 8, 2, "fa", 0, 42}},
    .hard_float_flags = EF_RISCV_FLOAT_ABI_DOUBLE,
    .integers = {{"a0", 10}, {"a1", 11}},
    .max_scalar_size = 16,
    .max_aggregate_size = 16,
    .address_register = "a0",
};

const struct arch arch_riscv64 = {
    .notes = &note_layout_riscv64,
    .general_count = 32,
    .sp = SP,
    .fp = S0,
    .link = RA,
    .preserved = REGISTER_BITS(GP, TP) | REGISTER_BITS(S0, S1) | REGISTER_BITS(S2, S11),
    .stack_alignment = 16,
    .argument_registers = {10, 11, 12, 13, 14, 15, 16, 17},
    .argument_register_count = 8,
    .results = &results,
    .thread_register = TP,
    .thread_map = {.pc_slot = 0, .spans = {{RA, 1, 31}}},
    .float_runs = float_runs,
    .long_double = FLOAT_QUAD,
    .tls = {NT_PRSTATUS, TP * 8, .glibc_vector = -16, .musl_bias = 0x800},
    .signal_layouts = signal_layouts,
    .frame_records = frame_records,
    .decode = decode_riscv64,
    .detail = detail_riscv64,
    .instruction_alignment = 2,
    .call_sizes = {4, 2},
    .syscall_instruction = CODE_BYTES("\x73\0\0\0"),
    .syscall_register = A7,
    .syscall_arguments = {10, 11, 12},
    .first_argument_slot = 10,
    .exit_syscall = 93,
    .execve_syscall = 221,
};
