#include "lib/arch/arch.h"
#include "lib/arch/x86.h"

enum { EAX, ECX, EDX, EBX, ESP, EBP, ESI, EDI, EIP };

static const struct register_map sigcontext = {
    .pc_slot = 14,
    .spans = {{EDI, 4, 1},
              {ESI, 5, 1},
              {EBP, 6, 1},
              {ESP, 7, 1},
              {EBX, 8, 1},
              {EDX, 9, 1},
              {ECX, 10, 1},
              {EAX, 11, 1}},
};

/* The user code segment is 0x73, or 0x23 under a 64-bit kernel. */
#define MARK_USER_CS(offset) MARK_BITS(offset, 2, 0xffaf, 0x23)

static struct signal_note read_trap(struct bytes frame)
{
    enum { TRAP = 52, PC = 60, FLAGS = 68, CR2 = 88 };

    return x86_trap(bytes_at(frame, FLAGS, 4), bytes_at(frame, TRAP, 4), bytes_at(frame, CR2, 4),
                    bytes_at(frame, PC, 4));
}

static const struct signal_layout signal_layouts[] = {
    {
        .map = &sigcontext,
        .registers = 160,
        .has_info = true,
        .info = 12,
        /* mov $173, %eax; int $0x80 */
        .trampolines = {CODE_BYTES("\xb8\xad\0\0\0\xcd\x80")},
        .marks = {MARK_SIGNAL_NUMBER(0), MARK_SIGNAL_NUMBER(12), MARK_USER_CS(220)},
    },
    {
        .map = &sigcontext,
        .registers = 4,
        .read_trap = read_trap,
        /* pop %eax; mov $119, %eax; int $0x80 */
        .trampolines = {CODE_BYTES("\x58\xb8\x77\0\0\0\xcd\x80")},
        .marks = {MARK_SIGNAL_NUMBER(0), MARK_USER_CS(64)},
    },
    {0},
};

static const struct frame_record frame_records[] = {{EBP, 0, 4, 8}, {0}};

/* xmm0-7 and st0-7, as FXSAVE lays them out. A signal frame has the older layout before that. */
static const struct float_run float_runs[] = {
    {21, 8, 16, 16, NT_PRXFPREG, 160, .signal_offset = 272, .signal_pointer = 76},
    {11, 8, 10, 16, NT_PRXFPREG, 32, .signal_offset = 144, .signal_pointer = 76, FLOAT_X87},
    {0},
};

static const struct result_rules results = {
    .banks_for = BANKS_FOR_SCALARS,
    .banks = {{SCALAR_FLOAT, 2, 1, "xmm", 0, 21},
              {SCALAR_FLOAT, 4, 1, "st", 0, 11},
              {SCALAR_FLOAT, 8, 1, "st", 0, 11},
              {SCALAR_EXTENDED, 12, 1, "st", 0, 11}},
    .integers = {{"eax", EAX}, {"edx", EDX}},
    .max_scalar_size = 8,
    .complex_is_scalar = true,
    .returns_address = true,
};

const struct arch arch_i386 = {
    .notes = &note_layout_i386,
    .general_count = 8,
    .sp = ESP,
    .fp = EBP,
    .link = REGISTER_NONE,
    .pc_number = EIP,
    .preserved = REGISTER_BIT(EBX) | REGISTER_BITS(EBP, EDI),
    .stack_alignment = 16,
    .results = &results,
    .thread_map =
        {.pc_slot = 12,
         .spans = {{EBX, 0, 1}, {ECX, 1, 2}, {ESI, 3, 2}, {EBP, 5, 1}, {EAX, 6, 1}, {ESP, 15, 1}}},
    .float_runs = float_runs,
    .long_double = FLOAT_X87,
    .tls = {NT_386_TLS, 4, .is_below = true, .glibc_vector = 4},
    .signal_layouts = signal_layouts,
    .frame_records = frame_records,
    .decode = decode_i386,
    .detail = detail_i386,
    .print = print_i386,
    .instruction_alignment = 1,
    .call_sizes = {5, 6, 2, 3, 4, 7},
    /* ud1 NUMBER(%eax), %eax */
    .numbered_traps = {{0xffffff, 0x40b90f, 0xff000000}, {0xffffff, 0x00b90f}},
    .syscall_instruction = CODE_BYTES("\xcd\x80"),
    .syscall_register = EAX,
    .syscall_arguments = {EBX, ECX, EDX},
    .first_argument_slot = 0,
    .exit_syscall = 1,
    .execve_syscall = 11,
};
