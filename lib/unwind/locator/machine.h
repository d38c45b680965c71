/* Runs instructions on symbols instead of numbers: each value is known, if at all, in terms of what
 * the registers held when the run began. */
#pragma once

#include "lib/unwind/row.h"

/* A value's base is a register as it was at the start, or one of these. */
enum {
    BASE_RETURN_ADDRESS = 0x80, /* where a call pushed it, so that no register has held it */
    BASE_ANCHOR,                /* the stack pointer, after it was loaded from memory */
    BASE_CONSTANT = REGISTER_NONE,
    BASE_FRESH = 0x100, /* and up: the stack pointer, after a change by an unknown amount */
};

enum value_kind {
    VALUE_UNKNOWN,
    VALUE_SUM,    /* base + offset */
    VALUE_LOADED, /* the word that was at base + offset at the start, plus the addend */
};

struct value {
    uint16_t kind, base;
    int32_t addend;
    int64_t offset;
};

enum { MAX_SLOTS = 40 };

struct machine {
    struct value registers[TRACED_REGISTER_COUNT];
    struct value anchor;
    bool sp_was_computed; /* from another register, as in a frame of varying size */
    uint8_t slot_count;
    /* The words stored that could be a saved register. */
    struct slot {
        uint16_t base;
        int32_t offset;
        struct value value;
    } slots[MAX_SLOTS];
};

static inline struct value value_sum(unsigned base, int64_t offset)
{
    return (struct value){.kind = VALUE_SUM, .base = (uint16_t)base, .offset = offset};
}

static inline bool value_equal(struct value a, struct value b)
{
    return a.kind == b.kind && a.base == b.base && a.addend == b.addend && a.offset == b.offset;
}

static inline bool value_is_sum(struct value value, unsigned base)
{
    return value.kind == VALUE_SUM && value.base == base;
}

/* Every register holds itself. At a function's entry, the return address is in its place too. */
void machine_init(struct machine *machine, const struct arch *arch, bool at_entry);
void machine_clobber(struct machine *machine, const struct arch *arch, uint64_t registers,
                     uint64_t address);
void machine_apply(struct machine *machine, const struct arch *arch, const struct effect *effect,
                   uint64_t address);
/* All that an instruction does to registers and slots, given that it is not skipped. */
void machine_execute(struct machine *machine, const struct arch *arch,
                     const struct instruction *instruction, uint64_t address);
/* Leaves the return address where a call does. */
void machine_enter_call(struct machine *machine, const struct arch *arch,
                        const struct instruction *call, uint64_t next);
/* Forgets what a callee may change. */
void machine_leave_call(struct machine *machine, const struct arch *arch);
struct value machine_load(const struct machine *machine, struct value address);
/* Keeps what both agree on. Returns whether `into` has changed. */
bool machine_merge(struct machine *into, const struct machine *other);

/* For a run from a function's entry: what its return address is called. */
struct value machine_entry_return_address(const struct arch *arch);
/* For a run from a function's entry: the row that holds where the run has got to. */
bool machine_row_from_entry(const struct machine *machine, const struct arch *arch,
                            struct row *row);
/* For a run that has just returned to `destination`: the row that held where it began. */
bool machine_row_from_return(const struct machine *machine, const struct arch *arch,
                             struct value destination, struct row *row);
