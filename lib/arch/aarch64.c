#include "notes/layouts/aarch64.h"
#include "lib/arch/arch.h"

enum { X8 = 8, X19 = 19, FP = 29, LR, SP, PC, DWARF_VG = 46 };

static const struct register_map sigcontext = {.pc_slot = 32, .spans = {{0, 0, 32}}};

/* These faults leave no syndrome record, but their siginfo cannot be taken for leftover data. */
static bool proves_fault(const struct signal_note *info, uint64_t pc)
{
    if (info->number == LINUX_SIGSEGV)
        return info->code == LINUX_SEGV_MTEAERR && !info->address;
    return IS_AMONG((unsigned)info->number, LINUX_SIGILL, LINUX_SIGTRAP, LINUX_SIGFPE) &&
           info->address == pc;
}

/* The syndrome record is of the thread's latest fault. A siginfo that shows a signal to have been
 * sent, where it has been filled in, shows that fault to be an old one. */
static struct signal_note read_trap(struct bytes frame)
{
    enum { ADDRESS = 304, SAVED_PC = 568, SECOND_RECORD = 1120, ESR_MAGIC = 0x45535201 };
    struct signal_note info = signal_note_parse(frame);
    bool was_sent = info.number > 0 && info.number <= 64 && !bytes_at(frame, 4, 4) &&
                    (info.code == LINUX_SI_KERNEL ||
                     (info.code <= 0 && info.code >= LINUX_SI_TKILL && info.sender_pid > 0));

    if (proves_fault(&info, bytes_at(frame, SAVED_PC, 8)))
        return info;
    if (was_sent || bytes_at(frame, SECOND_RECORD, 4) != ESR_MAGIC)
        return (struct signal_note){0};
    return (struct signal_note){LINUX_SIGSEGV, SOME_FAULT, bytes_at(frame, ADDRESS, 8)};
}

static const struct signal_layout signal_layouts[] = {
    {
        .map = &sigcontext,
        .registers = 312,
        .has_info = true,
        .read_trap = read_trap,
        /* mov x8, #139; svc #0 */
        .trampolines = {CODE_BYTES("\x68\x11\x80\xd2\x01\0\0\xd4")},
        /* uc_link; FPSIMD_MAGIC */
        .marks = {MARK_EQUAL(136, 8, 0), MARK_EQUAL(592, 4, 0x46508001)},
    },
    {0},
};

static const struct frame_record frame_records[] = {{FP, 0, 8, 16, .has_no_fixed_place = true},
                                                    {0}};

/* Pointer authentication signs the bits above the virtual address. Without the kernel's note, all
 * bits that no mapping needs are taken for the signature. */
static uint64_t authentication_bits(const struct thread_note *thread, uint64_t highest_address)
{
    enum { CODE_MASK_OFFSET = 8 };
    const uint8_t *masks = thread_note_set(thread, NT_ARM_PAC_MASK);

    if (masks)
        return bytes_decode(masks + CODE_MASK_OFFSET, 8, note_layout_aarch64.format);
    return ~(UINT64_MAX >> __builtin_clzll(highest_address | UINT32_MAX));
}

/* The size of a frame with SVE vectors depends on VG, their length in 64-bit units. Streaming mode
 * has a length of its own, and only in that mode does its note claim to hold such vectors. */
static uint64_t more_registers(const struct thread_note *thread, uint64_t *values)
{
    enum { LENGTH_OFFSET = 8, FLAGS_OFFSET = 12, HOLDS_VECTORS = 1 };
    const uint8_t *header = thread_note_set(thread, NT_ARM_SSVE);

    if (!header || !(header[FLAGS_OFFSET] & HOLDS_VECTORS))
        header = thread_note_set(thread, NT_ARM_SVE);
    if (!header)
        return 0;
    values[REGISTER_SPECIAL] =
        bytes_decode(header + LENGTH_OFFSET, 2, note_layout_aarch64.format) / 8;
    return REGISTER_BIT(REGISTER_SPECIAL);
}

/* v0-31. */
static const struct float_run float_runs[] = {
    {64, 32, 16, 16, NT_FPREGSET, 0, REGISTER_BITS(8, 15), 8, 296}, {0}};

static const struct result_rules results = {
    .banks_for = BANKS_FOR_HOMOGENEOUS,
    .banks = {{SCALAR_FLOAT, 2, 4, "h", 0, 64},
              {SCALAR_FLOAT, 4, 4, "s", 0, 64},
              {SCALAR_FLOAT, 8, 4, "d", 0, 64},
              {SCALAR_FLOAT, 16, 4, "q", 0, 64},
              {SCALAR_VECTOR, 8, 4, "d", 0, 64},
              {SCALAR_VECTOR, 16, 4, "q", 0, 64}},
    .integers = {{"x0", 0}, {"x1", 1}},
    .max_scalar_size = 16,
    .max_aggregate_size = 16,
    .address_register = "x8",
};

const struct arch arch_aarch64 = {
    .notes = &note_layout_aarch64,
    .general_count = 32,
    .sp = SP,
    .fp = FP,
    .link = LR,
    .pc_number = PC,
    .special_number = DWARF_VG,
    .preserved = REGISTER_BITS(X19, FP) | REGISTER_BIT(REGISTER_SPECIAL),
    .stack_alignment = 16,
    .argument_registers = {0, 1, 2, 3, 4, 5, 6, 7},
    .argument_register_count = 8,
    .results = &results,
    .thread_map = {.pc_slot = 32, .spans = {{0, 0, 32}}},
    .more_registers = more_registers,
    .authentication_bits = authentication_bits,
    .tag_bits = 8,
    .float_runs = float_runs,
    .long_double = FLOAT_QUAD,
    .tls = {NT_ARM_TLS, .start = 16},
    .signal_layouts = signal_layouts,
    .frame_records = frame_records,
    .decode = decode_aarch64,
    .detail = detail_aarch64,
    .instruction_alignment = 4,
    .call_sizes = {4},
    .numbered_traps = {{0xffffe01f, 0xd42aa000, 0x1fe0}}, /* brk #0x5500 + NUMBER */
    .syscall_instruction = CODE_BYTES("\x01\0\0\xd4"),
    .syscall_register = X8,
    .syscall_arguments = {0, 1, 2},
    .first_argument_slot = 0,
    .exit_syscall = 93,
    .execve_syscall = 221,
};
