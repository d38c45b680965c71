/* All that the unwinder knows of an architecture. Lists end with a zeroed entry. */
#pragma once

#include "lib/arch/instruction.h"
#include "lib/arch/results.h"
#include "lib/arch/signal_numbers.h"
#include "notes/notes.h"

/* Where registers lie in an array of words. */
struct register_map {
    uint8_t pc_slot;
    uint8_t status_slot; /* only with a `mode_flag` */
    struct register_span {
        uint8_t number, slot, count;
    } spans[16];
};

/* What the kernel leaves at the stack pointer of a signal trampoline. Offsets are from there. */
struct signal_layout {
    const struct register_map *map;
    uint16_t registers;
    /* Where the siginfo is, if `has_info`. With a `read_trap` too, the kernel has filled it in only
     * if the handler asked for it. */
    bool has_info;
    uint16_t info;
    /* Replaces `info` where that depends on how the kernel was built. Optional. */
    size_t (*find_info)(struct bytes frame, uint64_t sp);
    /* Where the signals that were blocked before are. Only for architectures on which a frame may
     * not say what its signal was; else 0. */
    uint16_t blocked_signals;
    /* What the context alone says of the fault that raised the signal; number 0 if nothing.
     * Optional. */
    struct signal_note (*read_trap)(struct bytes frame);
    struct code_bytes {
        const char *code;
        uint8_t size;
    } trampolines[7];
    /* Fields that tell such a frame from other data, for when the code cannot be read. */
    struct signal_mark {
        uint16_t offset;
        uint8_t size;
        uint64_t mask, lowest, highest;
    } marks[5];
};

#define CODE_BYTES(code)       \
    {                          \
        code, sizeof(code) - 1 \
    }
#define MARK_EQUAL(offset, size, value)        \
    {                                          \
        offset, size, UINT64_MAX, value, value \
    }
#define MARK_BITS(offset, size, mask, value) \
    {                                        \
        offset, size, mask, value, value     \
    }
#define MARK_SIGNAL_NUMBER(offset)   \
    {                                \
        offset, 4, UINT64_MAX, 1, 64 \
    }

/* A link in a chain of frame pointers. Offsets are from where the register points. */
struct frame_record {
    uint8_t pointer; /* the register; the stack pointer itself for a back chain */
    int8_t previous;
    int8_t return_address; /* of a back chain: from where `previous` points */
    int8_t caller_sp;
    bool has_no_fixed_place; /* in its frame, so `caller_sp` is only a lower bound */
};

enum float_format {
    FLOAT_NONE,
    FLOAT_HALF,
    FLOAT_BRAIN,
    FLOAT_SINGLE,
    FLOAT_DOUBLE,
    FLOAT_X87,
    FLOAT_QUAD,
    FLOAT_DOUBLE_PAIR,
};

/* Thread-local storage. Offsets are from the thread pointer. */
struct tls_layout {
    uint32_t note_type; /* that has the thread pointer, at `note_offset`; 0 if none does */
    uint16_t note_offset;
    bool is_below;        /* the program's block ends at the pointer */
    int16_t start;        /* or else starts here */
    int16_t glibc_vector; /* where the address of glibc's list of blocks is */
    uint16_t musl_bias;   /* what musl adds to each entry of its list */
};

/* Floating-point or vector registers with consecutive DWARF numbers. Where notes give a register in
 * several widths, the widest is listed first. */
struct float_run {
    uint16_t first; /* a DWARF number */
    uint8_t count, size, stride;
    uint32_t note_type;
    uint16_t note_offset;
    uint32_t preserved;     /* by calls; bit 0 is the run's first register */
    uint8_t preserved_size; /* how many of its low bytes calls preserve */
    /* In a signal frame they are `signal_offset` past the general registers, or past where the word
     * at `signal_pointer` from those points. Both are 0 if they have no fixed place. */
    uint16_t signal_offset, signal_pointer;
    enum float_format holds_floats_as; /* if they widen a narrower float that is loaded */
    uint8_t scalar_offset;             /* of a value that takes only half of a vector */
};

/* A trap instruction in which clang records which of UBSan's checks failed. The masks are over the
 * eight bytes from its start, read as a little-endian number. */
struct numbered_trap {
    uint64_t mask, value, number_mask;
};

struct arch {
    const struct note_layout *notes;
    uint8_t general_count; /* DWARF numbers below this are followed */
    uint8_t sp, fp;
    uint8_t link;             /* REGISTER_NONE where calls push the return address */
    bool returns_bypass_link; /* so after a return, the link register may point anywhere */
    uint16_t special_number;  /* the DWARF number of REGISTER_SPECIAL */
    uint8_t pc_number;        /* the DWARF number by which expressions read the pc, or 0 */
    uint64_t preserved;       /* the registers that calls preserve */
    uint8_t cfa_above_sp;     /* the CFA less the caller's stack pointer */
    uint8_t stack_alignment;  /* at calls */

    /* Where a function gets its integer arguments. With no such registers,
     * the arguments are at its caller's stack pointer. */
    uint8_t argument_registers[8], argument_register_count;
    uint8_t stack_arguments_offset; /* from the caller's stack pointer, of the other arguments */
    const struct result_rules *results;
    /* The register through which a function finds its module's data; and the one that holds the
     * function's own address, from which its first two instructions compute the former. Both are 0
     * if there is no such register. */
    uint8_t toc_register, entry_register;
    uint8_t thread_register; /* the general one that holds the thread pointer; else 0 */

    struct register_map thread_map;
    const struct float_run *float_runs;
    /* The first of 32 DWARF numbers for the halves of the first run's registers; or 0. */
    uint8_t first_half_register;
    enum float_format long_double;
    uint16_t red_zone; /* how much below the stack pointer signal handlers leave alone */
    struct tls_layout tls;
    /* Adds what PRSTATUS lacks. Returns the registers that it has set. Optional. */
    uint64_t (*more_registers)(const struct thread_note *thread, uint64_t *values);
    /* The bits of a return address that pointer authentication uses. Optional. */
    uint64_t (*authentication_bits)(const struct thread_note *thread, uint64_t highest_address);
    uint8_t tag_bits; /* how many of a data pointer's top bits the processor ignores */
    /* With this status flag, code is of a second instruction set, and pointers to it are odd. */
    uint32_t mode_flag;

    const struct signal_layout *signal_layouts;
    const struct frame_record *frame_records;

    instruction_decoder *decode;
    instruction_detailer *detail;
    instruction_printer *print; /* optional */
    uint8_t instruction_alignment;
    uint8_t call_sizes[8]; /* likeliest first */
    struct numbered_trap numbered_traps[2];

    struct code_bytes syscall_instruction;
    uint8_t syscall_register, syscall_arguments[3];
    uint8_t first_argument_slot; /* where PRSTATUS keeps a system call's first argument */
    uint16_t exit_syscall, execve_syscall;
};

extern const struct arch arch_aarch64, arch_arm, arch_i386, arch_loongarch64, arch_ppc64le,
    arch_riscv64, arch_s390x, arch_x86_64;

/* NULL if unsupported. */
const struct arch *arch_for(uint16_t machine, struct byte_format format);
const struct arch *arch_named(const char *name, bool big_endian);

/* Our number for a DWARF register, or REGISTER_NONE if it is not followed. */
static inline unsigned arch_register(const struct arch *arch, uint64_t dwarf_number)
{
    if (dwarf_number < arch->general_count)
        return (unsigned)dwarf_number;
    return dwarf_number == arch->special_number ? REGISTER_SPECIAL : REGISTER_NONE;
}

/* The address that a code pointer points at. */
static inline uint64_t arch_code_address(const struct arch *arch, uint64_t pointer)
{
    return arch->mode_flag ? pointer & ~1ull : pointer;
}

/* The address that a data pointer points at. */
static inline uint64_t arch_data_address(const struct arch *arch, uint64_t pointer)
{
    return arch->tag_bits ? (uint64_t)sign_extend(pointer, 64u - arch->tag_bits) : pointer;
}

/* Where a function leaves an integer or a pointer. */
static inline unsigned arch_result_register(const struct arch *arch)
{
    return arch->results->integers->number;
}

static inline unsigned arch_word_size(const struct arch *arch)
{
    return arch->notes->format.word_size;
}

/* How many bytes arch_read_registers() takes. */
size_t arch_map_size(const struct arch *arch, const struct register_map *map);
/* Returns the registers that it has set. `pc` gets a code pointer. */
uint64_t arch_read_registers(const struct arch *arch, const struct register_map *map,
                             const uint8_t *words, uint64_t values[REGISTER_COUNT], uint64_t *pc);
/* A code pointer, as from arch_read_registers(). */
uint64_t arch_thread_pc(const struct arch *arch, const struct thread_note *thread);
uint64_t arch_thread_sp(const struct arch *arch, const struct thread_note *thread);

/* How many bytes of a signal frame arch_read_signal() may need. */
enum { MAX_SIGNAL_FRAME_SIZE = 3712 };
/* The signal that the signal frame at `sp` was made for; number 0 if the frame does not say. */
struct signal_note arch_read_signal(const struct arch *arch, const struct signal_layout *layout,
                                    struct bytes frame, uint64_t sp);
