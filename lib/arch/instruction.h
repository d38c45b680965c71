/* An instruction of any architecture. Decoding gives what bears on finding a return address: where
 * control goes, and how whole registers and stack slots move. That is all the unwinder pays for.
 * instruction_in_detail() gives the same form with every access to memory and more arithmetic. */
#pragma once

#include "notes/bytes.h"

/* Registers go by their DWARF numbers, up to 31. */
enum {
    REGISTER_SPECIAL =
        32, /* one that CFI needs and that is not a general one, such as a link register */
    REGISTER_COUNT,
    /* These two matter only while instructions are followed. */
    REGISTER_SPECIAL_JUMP = REGISTER_COUNT,
    REGISTER_SCRATCH, /* a decoder's own; it ends up holding any indirect destination */
    TRACED_REGISTER_COUNT,
    /* The rest appear only in detail. The first three last for one instruction. */
    REGISTER_ADDRESS = TRACED_REGISTER_COUNT,
    REGISTER_OPERAND,
    REGISTER_SECOND_OPERAND,
    REGISTER_TESTED, /* zero if a comparison found equality; lasts for the next instruction too */
    REGISTER_THREAD, /* the thread pointer, where that is no general register */
    DETAILED_REGISTER_COUNT,
    REGISTER_UNKNOWN = 0xfe, /* reads as a value that is not followed */
    REGISTER_NONE = 0xff,    /* reads as zero, and ignores writes */
};

#define REGISTER_BIT(number) (1ull << (number))
#define REGISTER_BITS(first, last) ((2ull << (last)) - (1ull << (first)))

enum flow { FLOW_NEXT, FLOW_JUMP, FLOW_CALL, FLOW_RETURN, FLOW_SYSCALL, FLOW_STOP };

enum effect_kind {
    EFFECT_SET,      /* to = from + amount */
    EFFECT_ADD,      /* to = from + other */
    EFFECT_SUBTRACT, /* to = from - other */
    EFFECT_AND,      /* to = from & amount */
    EFFECT_OR,       /* to = from | amount */
    EFFECT_SHIFT,    /* to = from << amount */
    EFFECT_LOAD,     /* to = the word at from + amount */
    EFFECT_STORE,    /* the word at from + amount = other */
    /* The rest appear only in detail. */
    EFFECT_EXTEND,      /* to = the low `size` bytes of from */
    EFFECT_SET_LOW,     /* the same, but the other bytes of `to` are not followed */
    EFFECT_SHIFT_RIGHT, /* to = from >> amount */
    EFFECT_MULTIPLY,    /* to = from * other */
    EFFECT_SELECT,      /* to = from or other, by a condition */
    EFFECT_DIVIDE,      /* traps if the low `size` bytes of from are zero */
};

struct effect {
    uint8_t kind, to, from, other;
    uint16_t size; /* in bytes; 0 for a word */
    bool is_signed;
    bool is_open_ended; /* a load or store whose size is not in the instruction */
    int64_t amount;
};

/* 0 if it is open-ended. */
static inline unsigned effect_size(const struct effect *effect, unsigned word_size)
{
    return effect->is_open_ended ? 0 : effect->size ? effect->size : word_size;
}

enum { MAX_EFFECTS = 18 };

/* What REGISTER_TESTED is when a conditional instruction is not skipped. */
enum __attribute__((packed)) condition { WHEN_UNKNOWN, WHEN_ZERO, WHEN_NONZERO };

struct instruction {
    uint8_t size, flow;
    bool padding;
    uint8_t link;  /* of a call: gets the return address, unless that is pushed */
    uint16_t pops; /* of a return: the bytes of arguments that it removes as well */
    uint8_t effect_count;
    uint8_t when;       /* only in detail */
    uint64_t target;    /* 0 if indirect */
    uint64_t otherwise; /* of a conditional one: where control goes if it is skipped */
    uint64_t clobbers;  /* registers that get values we do not follow: before the effects, or in
                           detail after them */
    struct effect effects[MAX_EFFECTS];
};

struct code_reader {
    size_t (*read)(void *context, uint64_t address, void *buffer, size_t size);
    void *context;
};

/* Fills in a zeroed instruction. False if the bytes are missing or invalid. */
typedef bool instruction_decoder(const struct code_reader *code, uint64_t address,
                                 struct instruction *out);

/* Restates an instruction that has been decoded. Its detailer emits its effects afresh, or none if
 * decoding has said all that is known. */
typedef void instruction_detailer(const struct code_reader *code, uint64_t address,
                                  struct instruction *out);
void instruction_in_detail(instruction_detailer *detailer, const struct code_reader *code,
                           uint64_t address, const struct instruction *decoded,
                           struct instruction *out);

/* The registers that it may change. */
uint64_t instruction_writes(const struct instruction *instruction);

/* Writes an instruction in assembly language. False for bytes that are missing or invalid. */
typedef bool instruction_printer(const struct code_reader *code, uint64_t address, char *text,
                                 size_t size);

/* For decoders */

static inline bool code_fetch(const struct code_reader *code, uint64_t address, size_t size,
                              uint32_t *value)
{
    uint8_t bytes[4];

    if (code->read(code->context, address, bytes, size) != size)
        return false;
    *value = (uint32_t)bytes_decode(bytes, size, (struct byte_format){0});
    return true;
}

static inline uint32_t bits(uint64_t word, unsigned high, unsigned low)
{
    return (uint32_t)(word >> low & ((2ull << (high - low)) - 1));
}

static inline int64_t signed_bits(uint64_t word, unsigned high, unsigned low)
{
    return sign_extend(word >> low, high - low + 1);
}

/* For the fields in which register 0 reads as zero. */
static inline unsigned or_zero(unsigned number)
{
    return number ? number : REGISTER_NONE;
}

static inline void emit(struct instruction *out, enum effect_kind kind, unsigned to, unsigned from,
                        unsigned other, int64_t amount)
{
    if (to != REGISTER_NONE || kind == EFFECT_STORE)
        out->effects[out->effect_count++] = (struct effect){
            (uint8_t)kind, (uint8_t)to, (uint8_t)from, (uint8_t)other, .amount = amount};
}

static inline void emit_set(struct instruction *out, unsigned to, unsigned from, int64_t amount)
{
    emit(out, EFFECT_SET, to, from, REGISTER_NONE, amount);
}

static inline void emit_constant(struct instruction *out, unsigned to, uint64_t value)
{
    emit_set(out, to, REGISTER_NONE, (int64_t)value);
}

static inline void emit_sum(struct instruction *out, bool subtract, unsigned to, unsigned from,
                            unsigned other)
{
    emit(out, subtract ? EFFECT_SUBTRACT : EFFECT_ADD, to, from, other, 0);
}

static inline void emit_bitwise(struct instruction *out, enum effect_kind kind, unsigned to,
                                unsigned from, uint64_t amount)
{
    emit(out, kind, to, from, REGISTER_NONE, (int64_t)amount);
}

static inline void emit_load(struct instruction *out, unsigned to, unsigned base, int64_t offset)
{
    emit(out, EFFECT_LOAD, to, base, REGISTER_NONE, offset);
}

static inline void emit_store(struct instruction *out, unsigned value, unsigned base,
                              int64_t offset)
{
    emit(out, EFFECT_STORE, REGISTER_NONE, base, value, offset);
}

static inline void emit_clobber(struct instruction *out, unsigned number)
{
    if (number != REGISTER_NONE)
        out->clobbers |= REGISTER_BIT(number);
}

/* Loads or stores several registers in consecutive words. The base is loaded last. */
static inline void emit_transfers(struct instruction *out, bool load, const uint8_t *registers,
                                  unsigned count, unsigned base, int64_t offset, unsigned word_size)
{
    for (int pass = 0; pass < 2; pass++)
        for (unsigned i = 0; i < count; i++)
            if ((registers[i] == base) == pass)
                (load ? emit_load : emit_store)(out, registers[i], base,
                                                offset + (int64_t)i * word_size);
}

static inline void emit_jump(struct instruction *out, uint64_t target)
{
    out->flow = FLOW_JUMP;
    out->target = target;
}

static inline void emit_branch(struct instruction *out, uint64_t address, uint64_t target)
{
    emit_jump(out, target);
    out->otherwise = address + out->size;
}

static inline void emit_call(struct instruction *out, unsigned link, uint64_t target)
{
    out->flow = FLOW_CALL;
    out->link = (uint8_t)link;
    out->target = target;
}

/* A jump or return through a register. */
static inline void emit_indirect(struct instruction *out, enum flow flow, unsigned through,
                                 int64_t offset)
{
    out->flow = (uint8_t)flow;
    emit_set(out, REGISTER_SCRATCH, through, offset);
}

static inline bool is_among(unsigned value, const uint16_t *list, size_t count)
{
    while (count && list[count - 1] != value)
        count--;
    return count;
}
#define IS_AMONG(value, ...)                                  \
    ({                                                        \
        static const uint16_t list_[] = {__VA_ARGS__};        \
        is_among(value, list_, sizeof list_ / sizeof *list_); \
    })

instruction_decoder decode_aarch64, decode_arm, decode_i386, decode_loongarch64, decode_ppc64le,
    decode_riscv64, decode_s390x, decode_x86_64;
instruction_detailer detail_aarch64, detail_arm, detail_i386, detail_loongarch64, detail_ppc64le,
    detail_riscv64, detail_s390x, detail_x86_64;
instruction_printer print_i386, print_x86_64;
