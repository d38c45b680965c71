#include "lib/arch/arch.h"
#include "lib/base/array.h"

enum { R0, SP, R13 = 13, R31 = 31, DWARF_LR = 65 };

static const struct register_map sigcontext = {.pc_slot = 32,
                                               .spans = {{R0, 0, 32}, {REGISTER_SPECIAL, 36, 1}}};

/* A kernel with CONFIG_PPC_TRANSACTIONAL_MEM puts a second context before the siginfo, and older
 * ones have a word less of padding. The two words before it point at it and at the context. */
static size_t find_info(struct bytes frame, uint64_t sp)
{
    enum { CONTEXT = 128 };
    static const uint16_t offsets[] = {1888, 3584, 1880, 3576};

    for (const uint16_t *offset = offsets; offset < offsets + LENGTH(offsets); offset++)
        if (bytes_at(frame, *offset - 16u, 8) == sp + *offset &&
            bytes_at(frame, *offset - 8u, 8) == sp + CONTEXT)
            return *offset;
    return bytes_left(&frame);
}

static const struct signal_layout signal_layouts[] = {
    {
        .map = &sigcontext,
        .registers = 360,
        .has_info = true,
        .find_info = find_info,
        /* addi r1, r1, 128; li r0, 172; sc */
        .trampolines = {CODE_BYTES("\x80\0\x21\x38\xac\0\0\x38\x02\0\0\x44")},
        /* uc_flags; uc_link */
        .marks = {MARK_EQUAL(128, 8, 0), MARK_EQUAL(136, 8, 0), MARK_SIGNAL_NUMBER(328)},
    },
    /* qemu-user 7 puts the context 16 bytes further up. */
    {
        .map = &sigcontext,
        .registers = 376,
        .has_info = true,
        .info = 1896,
        .marks = {MARK_EQUAL(144, 8, 0), MARK_EQUAL(152, 8, 0), MARK_SIGNAL_NUMBER(344),
                  MARK_SIGNAL_NUMBER(1896)},
    },
    {0},
};

static const struct frame_record frame_records[] = {{SP, 0, 16}, {0}};

/* f0-31 and v0-31. */
static const struct float_run float_runs[] = {
    {32, 32, 8, 8, NT_FPREGSET, 0, REGISTER_BITS(14, 31), 8, 384, .holds_floats_as = FLOAT_DOUBLE},
    {77, 32, 16, 16, NT_PPC_VMX, 0, REGISTER_BITS(20, 31), 16, .signal_pointer = 648, FLOAT_DOUBLE,
     8},
    {0},
};

static const struct result_rules results = {
    .banks_for = BANKS_FOR_HOMOGENEOUS,
    .banks = {{SCALAR_FLOAT, 4, 8, "f", 1, 33},
              {SCALAR_FLOAT, 8, 8, "f", 1, 33},
              {SCALAR_EXTENDED, 16, 4, "f", 1, 33, .takes_two = true},
              {SCALAR_FLOAT, 16, 8, "v", 2, 79},
              {SCALAR_VECTOR, 16, 8, "v", 2, 79}},
    .integers = {{"r3", 3}, {"r4", 4}},
    .max_scalar_size = 16,
    .max_aggregate_size = 16,
    .address_register = "r3",
};

const struct arch arch_ppc64le = {
    .notes = &note_layout_ppc64le,
    .general_count = 32,
    .sp = SP,
    .fp = R31,
    .link = REGISTER_SPECIAL,
    .special_number = DWARF_LR,
    .preserved = REGISTER_BITS(R13, R31),
    .stack_alignment = 16,
    .argument_registers = {3, 4, 5, 6, 7, 8, 9, 10},
    .argument_register_count = 8,
    .results = &results,
    .stack_arguments_offset = 96,
    .toc_register = 2,
    .entry_register = 12,
    .thread_register = R13,
    .thread_map = {.pc_slot = 32, .spans = {{R0, 0, 32}, {REGISTER_SPECIAL, 36, 1}}},
    .float_runs = float_runs,
    .long_double = FLOAT_DOUBLE_PAIR,
    .red_zone = 288,
    .tls = {NT_PRSTATUS, 13 * 8, .start = -0x7000, .glibc_vector = -0x7008, .musl_bias = 0x8000},
    .signal_layouts = signal_layouts,
    .frame_records = frame_records,
    .decode = decode_ppc64le,
    .detail = detail_ppc64le,
    .instruction_alignment = 4,
    .call_sizes = {4},
    .syscall_instruction = CODE_BYTES("\x02\0\0\x44"),
    .syscall_register = R0,
    .syscall_arguments = {3, 4, 5},
    .first_argument_slot = 34,
    .exit_syscall = 1,
    .execve_syscall = 11,
};
