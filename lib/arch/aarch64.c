#include "lib/arch/arch.h"

enum { X8 = 8, X19 = 19, FP = 29, LR, SP, PC };

static const struct register_map sigcontext = {.pc_slot = 32, .spans = {{0, 0, 32}}};

static const struct signal_layout signal_layouts[] = {
    {
        .map = &sigcontext,
        .registers = 312,
        /* mov x8, #139; svc #0 */
        .trampolines = {TRAMPOLINE("\x68\x11\x80\xd2\x01\0\0\xd4")},
        /* uc_link; FPSIMD_MAGIC */
        .marks = {MARK_EQUAL(136, 8, 0), MARK_EQUAL(592, 4, 0x46508001)},
    },
    {0},
};

static const struct frame_record frame_records[] = {{FP, 0, 8, 16, .floats = true}, {0}};

/* Pointer authentication signs the bits above the virtual address. Without the kernel's note, all
 * bits that no mapping needs are taken for the signature. */
static uint64_t signature_bits(const struct thread_note *thread, uint64_t highest_address)
{
    enum { CODE_MASK_OFFSET = 8 };
    const uint8_t *masks = thread_note_set(thread, NT_ARM_PAC_MASK);

    if (masks)
        return bytes_decode(masks + CODE_MASK_OFFSET, 8, note_layout_aarch64.format);
    return ~(UINT64_MAX >> __builtin_clzll(highest_address | UINT32_MAX));
}

const struct arch arch_aarch64 = {
    .notes = &note_layout_aarch64,
    .general_count = 32,
    .sp = SP,
    .fp = FP,
    .link = LR,
    .pc_number = PC,
    .preserved = REGISTER_BITS(X19, FP),
    .stack_alignment = 16,
    .thread_map = {.pc_slot = 32, .spans = {{0, 0, 32}}},
    .signature_bits = signature_bits,
    .signal_layouts = signal_layouts,
    .frame_records = frame_records,
    .decode = decode_aarch64,
    .instruction_alignment = 4,
    .call_sizes = {4},
    .syscall_register = X8,
    .exit_syscall = 93,
};
