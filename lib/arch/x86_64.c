#include "lib/arch/arch.h"
#include "lib/arch/x86.h"

enum { RAX, RDX, RCX, RBX, RSI, RDI, RBP, RSP, R8, R9, R10, R11, R12, R13, R14, R15, RIP };

static const struct register_map sigcontext = {
    .pc_slot = 16,
    .spans = {{R8, 0, 8},
              {RDI, 8, 1},
              {RSI, 9, 1},
              {RBP, 10, 1},
              {RBX, 11, 1},
              {RDX, 12, 1},
              {RAX, 13, 1},
              {RCX, 14, 1},
              {RSP, 15, 1}},
};

static struct signal_note read_trap(struct bytes frame)
{
    enum { PC = 168, FLAGS = 176, TRAP = 200, CR2 = 216 };

    return x86_trap(bytes_at(frame, FLAGS, 8), bytes_at(frame, TRAP, 8), bytes_at(frame, CR2, 8),
                    bytes_at(frame, PC, 8));
}

static const struct signal_layout signal_layouts[] = {
    {
        .map = &sigcontext,
        .registers = 40,
        .has_info = true,
        .info = 304,
        .read_trap = read_trap,
        /* mov $15, %rax (or %eax); syscall */
        .trampolines = {CODE_BYTES("\x48\xc7\xc0\x0f\0\0\0\x0f\x05"),
                        CODE_BYTES("\xb8\x0f\0\0\0\x0f\x05")},
        /* uc_link; cs */
        .marks = {MARK_EQUAL(8, 8, 0), MARK_EQUAL(184, 2, 0x33)},
    },
    {0},
};

static const struct frame_record frame_records[] = {{RBP, 0, 8, 16}, {0}};

/* xmm0-15 and st0-7, as FXSAVE lays them out. */
static const struct float_run float_runs[] = {
    {17, 16, 16, 16, NT_FPREGSET, 160, .signal_offset = 160, .signal_pointer = 184},
    {33, 8, 10, 16, NT_FPREGSET, 32, .signal_offset = 32, .signal_pointer = 184, FLOAT_X87},
    {0},
};

static const struct result_rules results = {
    .banks_for = BANKS_BY_EIGHTBYTE,
    .banks = {{SCALAR_FLOAT, 8, 2, "xmm", 0, 17},
              {SCALAR_FLOAT, 16, 1, "xmm", 0, 17},
              {SCALAR_VECTOR, 8, 2, "xmm", 0, 17},
              {SCALAR_VECTOR, 16, 1, "xmm", 0, 17},
              {SCALAR_EXTENDED, 16, 2, "st", 0, 33}},
    .integers = {{"rax", RAX}, {"rdx", RDX}},
    .max_scalar_size = 16,
    .max_aggregate_size = 16,
    .address_register = "rdi",
    .returns_address = true,
};

const struct arch arch_x86_64 = {
    .notes = &note_layout_x86_64,
    .general_count = 16,
    .sp = RSP,
    .fp = RBP,
    .link = REGISTER_NONE,
    .pc_number = RIP,
    .preserved = REGISTER_BIT(RBX) | REGISTER_BIT(RBP) | REGISTER_BITS(R12, R15),
    .stack_alignment = 16,
    .argument_registers = {RDI, RSI, RDX, RCX, R8, R9},
    .argument_register_count = 6,
    .results = &results,
    .thread_map = {.pc_slot = 16,
                   .spans = {{R15, 0, 1},
                             {R14, 1, 1},
                             {R13, 2, 1},
                             {R12, 3, 1},
                             {RBP, 4, 1},
                             {RBX, 5, 1},
                             {R11, 6, 1},
                             {R10, 7, 1},
                             {R9, 8, 1},
                             {R8, 9, 1},
                             {RAX, 10, 1},
                             {RCX, 11, 1},
                             {RDX, 12, 1},
                             {RSI, 13, 2},
                             {RSP, 19, 1}}},
    .float_runs = float_runs,
    .long_double = FLOAT_X87,
    .red_zone = 128,
    .tls = {NT_PRSTATUS, 168, .is_below = true, .glibc_vector = 8},
    .signal_layouts = signal_layouts,
    .frame_records = frame_records,
    .decode = decode_x86_64,
    .detail = detail_x86_64,
    .print = print_x86_64,
    .instruction_alignment = 1,
    .call_sizes = {5, 6, 2, 3, 4, 7},
    /* ud1 NUMBER(%eax), %eax */
    .numbered_traps = {{0xffffffff, 0x40b90f67, 0xff00000000}, {0xffffffff, 0x00b90f67}},
    .syscall_instruction = CODE_BYTES("\x0f\x05"),
    .syscall_register = RAX,
    .syscall_arguments = {RDI, RSI, RDX},
    .first_argument_slot = 14,
    .exit_syscall = 60,
    .execve_syscall = 59,
};
