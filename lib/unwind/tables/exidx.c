#include "lib/unwind/tables/exidx.h"

#include "lib/base/bisect.h"

enum { SP = 13, LR, PC };
enum { ENTRY_SIZE = 8, CANT_UNWIND = 1, MAX_OPCODES = 3 + 4 * 255 };
static const uint32_t COMPACT = 0x80000000;

/* Pops are followed as offsets from the register that the virtual stack pointer was set from. */
struct virtual_stack {
    struct row *row;
    uint8_t base;
    int64_t offset;
    bool loaded; /* the stack pointer itself was popped, from `row->cfa` */
    struct rule pc;
};

static uint64_t relative_address(uint64_t place, uint32_t field)
{
    return (uint32_t)(place + (uint64_t)sign_extend(field, 31));
}

static bool pop_registers(struct virtual_stack *stack, unsigned mask)
{
    if (stack->loaded)
        return false;
    for (unsigned number = 0; number <= PC; number++) {
        struct rule rule = {RULE_AT, stack->base, .offset = stack->offset};
        if (!(mask & 1u << number))
            continue;
        if (number == PC)
            stack->pc = rule;
        else if (number == SP)
            stack->row->cfa = rule;
        else
            row_set(stack->row, number, rule);
        stack->offset += 4;
    }
    if (mask & 1u << SP) {
        stack->loaded = true;
        stack->offset = 0;
    }
    return mask;
}

static bool skip(struct virtual_stack *stack, int64_t size)
{
    stack->offset += size;
    return true;
}

/* "Frame unwinding instructions", in the Exception Handling ABI for the Arm Architecture. */
static bool execute(struct virtual_stack *stack, struct bytes *code)
{
    int64_t opcode = bytes_u8(code), count = (opcode & 7) + 1;

    switch (opcode) {
    case 0x00 ... 0x7f:
        return skip(stack, ((opcode & 0x3f) + 1) * (opcode & 0x40 ? -4 : 4));
    case 0x80 ... 0x8f:
        return pop_registers(stack, ((unsigned)(opcode & 0xf) << 8 | bytes_u8(code)) << 4);
    case 0x90 ... 0x9c:
    case 0x9e:
        stack->base = opcode & 0xf;
        stack->offset = 0;
        return !stack->loaded && !(stack->row->described & REGISTER_BIT(stack->base));
    case 0xa0 ... 0xaf:
        return pop_registers(stack, ((1u << count) - 1) << 4 | (opcode & 8 ? 1u << LR : 0));
    case 0xb0:
        return bytes_skip(code, bytes_left(code));
    case 0xb1:
        return pop_registers(stack, bytes_u8(code) & 0xf);
    case 0xb2:
        return skip(stack, 0x204 + 4 * (int64_t)(uint32_t)bytes_uleb(code));
    case 0xb3: /* the rest are floating-point and iWMMXt registers */
    case 0xc6:
    case 0xc8:
    case 0xc9:
        return skip(stack, 8 * (int64_t)((bytes_u8(code) & 0xf) + 1) + (opcode == 0xb3 ? 4 : 0));
    case 0xb8 ... 0xbf:
        return skip(stack, 8 * count + 4);
    case 0xc0 ... 0xc5:
    case 0xd0 ... 0xd7:
        return skip(stack, 8 * count);
    case 0xc7:
        return skip(stack, 4 * (int64_t)__builtin_popcount(bytes_u8(code) & 0xf));
    default:
        return false;
    }
}

static bool run(struct bytes code, struct row *row)
{
    struct virtual_stack stack = {.row = row, .base = SP};

    *row = (struct row){0};
    while (bytes_left(&code))
        if (!execute(&stack, &code) || code.failed)
            return false;
    if (stack.loaded)
        row->cfa_addend = stack.offset;
    else
        row->cfa = (struct rule){RULE_VALUE, stack.base, .offset = stack.offset};
    /* Only a signal frame restores both. */
    row->signal_frame = stack.pc.kind && row->registers[LR].kind;
    row->return_address = stack.pc.kind             ? stack.pc
                          : row->registers[LR].kind ? row->registers[LR]
                                                    : (struct rule){RULE_VALUE, LR};
    return true;
}

static size_t unpack(uint32_t word, size_t count, uint8_t *opcodes)
{
    bytes_encode(opcodes, count, (struct byte_format){.big_endian = true}, word);
    return count;
}

/* Returns how many opcodes there are in the words of an entry; 0 if it is of an unknown kind. */
static size_t read_opcodes(struct bytes words, uint8_t *opcodes)
{
    uint32_t word = bytes_u32(&words), personality = word >> 24, more;
    size_t count;

    if (!(word & COMPACT)) { /* a personality routine's address; gcc's and clang's data follows */
        word = bytes_u32(&words);
        more = word >> 24;
        count = unpack(word, 3, opcodes);
    } else if (personality <= 0x82) {
        more = personality == 0x80 ? 0 : word >> 16 & 0xff;
        count = unpack(word, personality == 0x80 ? 3 : 2, opcodes);
    } else {
        return 0;
    }
    while (more--)
        count += unpack(bytes_u32(&words), 4, opcodes + count);
    return words.failed ? 0 : count;
}

static uint64_t function_start(struct bytes table, uint64_t table_address, size_t entry)
{
    size_t offset = entry * ENTRY_SIZE;
    return relative_address(table_address + offset, (uint32_t)bytes_at(table, offset, 4)) & ~1ull;
}

bool exidx_row(const struct elf_file *file, uint64_t address, struct row *row)
{
    const struct elf_segment *segment = elf_layout_find(&file->layout, PT_ARM_EXIDX);
    uint8_t opcodes[MAX_OPCODES];

    if (!segment || file->layout.header.machine != EM_ARM)
        return false;
    struct bytes rest = elf_file_bytes_at(file, segment->address),
                 table = bytes_take(&rest, segment->file_size);
    size_t started = COUNT_LEADING(bytes_left(&table) / ENTRY_SIZE, i,
                                   function_start(table, segment->address, i) <= address);
    if (!started)
        return false;

    size_t offset = started * ENTRY_SIZE - 4;
    struct bytes words = bytes_from(table, offset);
    uint32_t data = (uint32_t)bytes_decode(words.at, 4, words.format);
    if (data == CANT_UNWIND)
        return false;
    if (!(data & COMPACT))
        words = elf_file_bytes_at(file, relative_address(segment->address + offset, data));
    size_t count = read_opcodes(words, opcodes);
    return count && run(bytes_over(opcodes, count, words.format), row);
}
