#include "lib/arch/s390x.h"

#include "lib/arch/arch.h"

enum { R1 = 1, R6 = 6, R11 = 11, R13 = 13, R14, SP };

static const struct register_map sigcontext = {.pc_slot = 1, .spans = {{0, 2, 16}}};

/* Address translation on, problem state, 64-bit addresses. */
#define MARK_USER_PSW(offset) MARK_BITS(offset, 8, 0x0401000180000000, 0x0401000180000000)

static const struct signal_layout signal_layouts[] = {
    {
        .map = &sigcontext,
        .registers = 336,
        .blocked_signals = 680,
        .has_info = true,
        .info = 168,
        /* svc 173 */
        .trampolines = {CODE_BYTES("\x0a\xad")},
        .marks = {MARK_SIGNAL_NUMBER(168), MARK_USER_PSW(336)},
    },
    {
        .map = &sigcontext,
        .registers = 176,
        .blocked_signals = 160,
        /* svc 119. Its signo field is no use: the kernel fills it in from a register too early. */
        .trampolines = {CODE_BYTES("\x0a\x77")},
        .marks = {MARK_USER_PSW(176)},
    },
    {0},
};

/* Only code built with -mbackchain has it. */
static const struct frame_record frame_records[] = {{SP, 0, 112}, {0}};

static uint64_t more_registers(const struct thread_note *thread, uint64_t *values)
{
    const uint8_t *floating = thread_note_set(thread, NT_FPREGSET);

    if (!floating)
        return 0;
    for (size_t i = 0; i < 16; i++)
        values[s390x_float_register((unsigned)i)] =
            bytes_decode(floating + 8 * (i + 1), 8, note_layout_s390x.format);
    return REGISTER_BITS(16, 31);
}

/* DWARF counts f0, f2, f4, f6, then f1, f3, f5, f7, then f8-15 in the same way. */
static const struct float_run float_runs[] = {
    {16, 4, 8, 16, NT_FPREGSET, 8, .signal_offset = 216},
    {20, 4, 8, 16, NT_FPREGSET, 16, .signal_offset = 224},
    {24, 4, 8, 16, NT_FPREGSET, 72, REGISTER_BITS(0, 3), 8, 280},
    {28, 4, 8, 16, NT_FPREGSET, 80, REGISTER_BITS(0, 3), 8, 288},
    {0},
};

static const struct result_rules results = {
    .banks_for = BANKS_FOR_SCALARS,
    .banks = {{SCALAR_FLOAT, 4, 1, "f", 0, 16}, {SCALAR_FLOAT, 8, 1, "f", 0, 16}},
    .integers = {{"r2", 2}},
    .max_scalar_size = 8,
    .address_register = "r2",
};

const struct arch arch_s390x = {
    .notes = &note_layout_s390x,
    .general_count = 32,
    .sp = SP,
    .fp = R11,
    .link = R14,
    .preserved = REGISTER_BITS(R6, R13),
    .cfa_above_sp = 160,
    .stack_alignment = 8,
    .argument_registers = {2, 3, 4, 5, 6},
    .argument_register_count = 5,
    .results = &results,
    .stack_arguments_offset = 160,
    .thread_map = {.pc_slot = 1, .spans = {{0, 2, 16}}},
    .more_registers = more_registers,
    .float_runs = float_runs,
    .long_double = FLOAT_QUAD,
    .tls = {NT_PRSTATUS, 144, .is_below = true, .glibc_vector = 8},
    .signal_layouts = signal_layouts,
    .frame_records = frame_records,
    .decode = decode_s390x,
    .detail = detail_s390x,
    .instruction_alignment = 2,
    .call_sizes = {6, 2, 4},
    .syscall_instruction = CODE_BYTES("\x0a\0"),
    .syscall_register = R1,
    .syscall_arguments = {2, 3, 4},
    .first_argument_slot = 26,
    .exit_syscall = 1,
    .execve_syscall = 11,
};
