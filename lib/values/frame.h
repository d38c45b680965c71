/* A frame, with all that reading its variables takes. Call these within dwarf_try(). */
#pragma once

#include "lib/values/site.h"

/* Why a value is not to be had. */
enum missing {
    NOT_MISSING,
    MISSING_OPTIMIZED_OUT,
    MISSING_REGISTER, /* a callee may have changed it, or the core does not have it */
    MISSING_PROLOGUE, /* the function's frame is not set up yet, or has been taken down */
    MISSING_GUESSED_FRAME,
    MISSING_BAD_ADDRESS,
    MISSING_NOT_DUMPED,
    MISSING_THREAD_STORAGE,
    MISSING_TYPE,
    MISSING_UNREADABLE_DWARF,
    MISSING_LIMIT,
};

struct value_frame {
    struct frame_model *model;
    const struct inquest_named_frame *named;
    const struct arch *arch;
    struct module *module;
    struct value_site *site;

    uint64_t registers[REGISTER_COUNT], known;
    uint64_t unchanged; /* the known ones, and those that no callee is known to have changed */
    uint64_t cfa, frame_base;
    bool is_guess, has_cfa, in_prologue;
    enum missing frame_base_missing;
    struct entry_answer *entry_answers;
    struct value_frame *trusting, *original;  /* value_frame_for()'s copy, and in that, the frame */
    const struct inquest_variable *described; /* once its variables have been */
};

/* Made on first use, and kept. NULL if no DWARF describes the frame. A tail call's has no registers
 * and no variables. */
struct value_frame *value_frame_get(struct frame_model *model,
                                    const struct inquest_named_frame *named);

/* The frame as a variable at this location should see it. Where gcc has found that a callee leaves
 * a register alone, though it need not, that is a copy of the frame in which the register is known.
 */
struct value_frame *value_frame_for(struct value_frame *frame, const struct location *location);

static inline struct module_map *value_frame_map(const struct value_frame *frame)
{
    return frame->model->unwinder->map;
}

static inline struct byte_format value_frame_format(const struct value_frame *frame)
{
    return frame->arch->notes->format;
}

/* A general register, by its DWARF number. */
bool value_frame_word(const struct value_frame *frame, uint64_t number, uint64_t *word);

/* A value of `size` bytes that any register holds, as it would be in memory. */
bool value_frame_register(const struct value_frame *frame, uint64_t number, bool is_float,
                          uint8_t *bytes, size_t size);

enum missing value_frame_read(const struct value_frame *frame, uint64_t address, void *bytes,
                              size_t size);

/* Where a variable is that another DIE refers to. That may be to an inlined function's variable,
 * rather than to the frame's instance of it. */
struct location value_frame_locate(const struct value_frame *frame, Dwarf_Die variable);
