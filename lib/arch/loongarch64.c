#include "notes/layouts/loongarch64.h"
#include "lib/arch/arch.h"

enum { RA = 1, TP, SP, A7 = 11, FP = 22, S8 = 31 };

static const struct register_map sigcontext = {.pc_slot = 0, .spans = {{RA, 2, 31}}};

static const struct signal_layout signal_layouts[] = {
    {
        .map = &sigcontext,
        .registers = 304,
        .has_info = true,
        /* ori $a7, $zero, 139; syscall 0 */
        .trampolines = {CODE_BYTES("\x0b\x2c\x82\x03\0\0\x2b\0")},
        /* uc_flags; uc_link */
        .marks = {MARK_SIGNAL_NUMBER(0), MARK_EQUAL(128, 8, 0), MARK_EQUAL(136, 8, 0)},
    },
    {0},
};

static const struct frame_record frame_records[] = {{FP, -16, -8, 0}, {0}};

/* r0 is always zero, whatever its slot says. */
static uint64_t more_registers(const struct thread_note *thread, uint64_t *values)
{
    (void)thread;
    values[0] = 0;
    return REGISTER_BIT(0);
}

/* xr0-31, of which vr0-31 and f0-31 are the low parts. */
static const struct float_run float_runs[] = {
    {32, 32, 32, 32, NOTE_LASX, 0, REGISTER_BITS(24, 31), 8},
    {32, 32, 16, 16, NOTE_LSX, 0, REGISTER_BITS(24, 31), 8},
    {32, 32, 8, 8, NT_FPREGSET, 0, REGISTER_BITS(24, 31), 8},
    {0},
};

static const struct result_rules results = {
    .banks_for = BANKS_FOR_PAIRS,
    .banks = {{SCALAR_FLOAT, 2, 2, "fa", 0, 32},
              {SCALAR_FLOAT, 4, 2, "fa", 0, 32},
              {SCALAR_FLOAT, 8, 2, "fa", 0, 32}},
    .hard_float_flags = 0x2, /* set in lp64d, and not in lp64s */
    .integers = {{"a0", 4}, {"a1", 5}},
    .max_scalar_size = 16,
    .max_aggregate_size = 16,
    .address_register = "a0",
};

const struct arch arch_loongarch64 = {
    .notes = &note_layout_loongarch64,
    .general_count = 32,
    .sp = SP,
    .fp = FP,
    .link = RA,
    .preserved = REGISTER_BIT(TP) | REGISTER_BITS(FP, S8),
    .stack_alignment = 16,
    .argument_registers = {4, 5, 6, 7, 8, 9, 10, 11},
    .argument_register_count = 8,
    .results = &results,
    .thread_register = TP,
    .thread_map = {.pc_slot = 33, .spans = {{RA, 1, 31}}},
    .more_registers = more_registers,
    .float_runs = float_runs,
    .long_double = FLOAT_QUAD,
    .tls = {NT_PRSTATUS, 2 * 8, .glibc_vector = -16},
    .signal_layouts = signal_layouts,
    .frame_records = frame_records,
    .decode = decode_loongarch64,
    .detail = detail_loongarch64,
    .instruction_alignment = 4,
    .call_sizes = {4},
    .syscall_instruction = CODE_BYTES("\0\0\x2b\0"),
    .syscall_register = A7,
    .syscall_arguments = {4, 5, 6},
    .first_argument_slot = 32,
    .exit_syscall = 93,
    .execve_syscall = 221,
};
