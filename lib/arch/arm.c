#include "lib/arch/arch.h"

#include <elf.h>

enum { R4 = 4, R7 = 7, R11 = 11, SP = 13, LR, PC };
enum { CPSR_THUMB = 0x20 };

static const struct register_map sigcontext = {
    .pc_slot = 15, .status_slot = 16, .spans = {{0, 0, 15}}};

/* mov r7, #NUMBER; svc, as the C libraries and the kernel write it in both instruction sets. The
 * last two are an arm64 kernel's. */
#define TRAMPOLINES(number)                                                              \
    {                                                                                    \
        CODE_BYTES(number "\x70\xa0\xe3\0\0\0\xef"),                                     \
            CODE_BYTES(number "\x70\xa0\xe3" number "\0\x90\xef"),                       \
            CODE_BYTES(number "\x27\0\xdf"), CODE_BYTES("\x4f\xf0" number "\x07\0\xdf"), \
            CODE_BYTES(number "\x70\xa0\xe3" number "\0\0\xef"),                         \
            CODE_BYTES(number "\x27" number "\xdf"),                                     \
    }
#define MARK_USER_MODE(offset) MARK_BITS(offset, 4, 0x1f, 0x10)

/* An arm64 kernel leaves the trap number at 0. */
static struct signal_note read_trap(struct bytes frame)
{
    enum { TRAP = 20, ADDRESS = 100, ABORT = 14 };

    if (bytes_at(frame, TRAP, 4) != ABORT)
        return (struct signal_note){0};
    return (struct signal_note){LINUX_SIGSEGV, SOME_FAULT, bytes_at(frame, ADDRESS, 4)};
}

static const struct signal_layout signal_layouts[] = {
    {
        .map = &sigcontext,
        .registers = 160,
        .blocked_signals = 156,
        .has_info = true,
        .trampolines = TRAMPOLINES("\xad"),
        /* uc_flags and uc_link */
        .marks = {MARK_SIGNAL_NUMBER(0), MARK_EQUAL(128, 8, 0), MARK_USER_MODE(224)},
    },
    {
        .map = &sigcontext,
        .registers = 32,
        .blocked_signals = 28,
        .read_trap = read_trap,
        .trampolines = TRAMPOLINES("\x77"),
        /* The kernel's magic in uc_flags */
        .marks = {MARK_EQUAL(0, 4, 0x5ac3c35a), MARK_USER_MODE(96)},
    },
    {0},
};

/* clang's Thumb, clang's Arm, gcc's Arm, and the old APCS. gcc's Thumb code forms no chain. */
static const struct frame_record frame_records[] = {
    {R7, 0, 4, 8}, {R11, 0, 4, 8}, {R11, -4, 0, 4}, {R11, -12, -4, 4}, {0},
};

/* d0-31. */
static const struct float_run float_runs[] = {
    {256, 32, 8, 8, NT_ARM_VFP, 0, REGISTER_BITS(8, 15), 8}, {0}};

static const struct result_rules results = {
    .banks_for = BANKS_FOR_HOMOGENEOUS,
    .banks = {{SCALAR_FLOAT, 2, 4, "s", 0, 64},
              {SCALAR_FLOAT, 4, 4, "s", 0, 64},
              {SCALAR_FLOAT, 8, 4, "d", 0, 256},
              {SCALAR_VECTOR, 8, 4, "d", 0, 256},
              {SCALAR_VECTOR, 16, 4, "d", 0, 256, .takes_two = true}},
    .hard_float_flags = EF_ARM_ABI_FLOAT_HARD,
    .variadic_uses_no_banks = true,
    .integers = {{"r0", 0}, {"r1", 1}, {"r2", 2}, {"r3", 3}},
    .max_scalar_size = 16,
    .max_aggregate_size = 4,
    .address_register = "r0",
};

const struct arch arch_arm = {
    .notes = &note_layout_arm,
    .general_count = 15,
    .sp = SP,
    .fp = R7,
    .link = LR,
    .returns_bypass_link = true,
    .pc_number = PC,
    .preserved = REGISTER_BITS(R4, R11),
    .stack_alignment = 8,
    .argument_registers = {0, 1, 2, 3},
    .argument_register_count = 4,
    .results = &results,
    .thread_map = {.pc_slot = 15, .status_slot = 16, .spans = {{0, 0, 15}}},
    .mode_flag = CPSR_THUMB,
    .float_runs = float_runs,
    .first_half_register = 64,
    .long_double = FLOAT_DOUBLE,
    .tls = {.start = 8},
    .signal_layouts = signal_layouts,
    .frame_records = frame_records,
    .decode = decode_arm,
    .detail = detail_arm,
    .instruction_alignment = 2,
    .call_sizes = {4, 2},
    .syscall_instruction = CODE_BYTES("\0\0\0\xef"),
    .syscall_register = R7,
    .syscall_arguments = {0, 1, 2},
    .first_argument_slot = 17,
    .exit_syscall = 1,
    .execve_syscall = 11,
};
