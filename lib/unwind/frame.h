/* Frames, and what is known of the pcs that they are at. */
#pragma once

#include "lib/modules/module.h"
#include "lib/unwind/locator/locator.h"

struct unwinder {
    struct module_map *map;
    struct address_space *space;
    const struct arch *arch;
    uint64_t address_mask;
    uint64_t return_address_mask; /* also clears pointer authentication's bits */
    struct runtime *runtimes;
    /* Sets `runtimes` before the first walk, and is NULL after. It is put off until then because it
     * opens files: a supervisor may fork when a file is opened, and the tracer of a stopped process
     * must not fork. */
    void (*find_runtimes)(struct unwinder *unwinder);
    struct code code;
    struct arena arena;
    struct table sites[2];          /* by pc; [0] for return addresses, [1] for interrupted pcs */
    struct site *no_code;           /* for a pc at no code; also stands in when out of memory */
    struct site *unlisted_code;     /* for a pc that ran, in a mapping that the core leaves out */
    bool lacks_mappings;            /* the core does not even list the main stack */
    uint64_t steps_left;            /* for the whole process */
    uint64_t walked_from;           /* the stack pointer of the thread that is being walked */
    const uint64_t *stack_pointers; /* of all threads, sorted on first use */
};

enum row_source { ROW_CFI, ROW_EXIDX, ROW_LOCATOR, ROW_SOURCE_COUNT };

/* A site is all that depends on the pc alone, worked out once for all frames at it. */
struct site {
    struct position position;
    struct module *module;
    bool executable, readable;
    const struct instruction *call;         /* the call that returns here, or NULL */
    const struct signal_layout *trampoline; /* set if the code here is a signal trampoline */
    const struct site *callee;              /* the last site that `call` was checked against */
    enum reach reach;                       /* whether `call` leads to that site */
    struct site_row {
        bool sought;
        enum inquest_step status;
        const struct row *row;
    } rows[ROW_SOURCE_COUNT];
};

struct frame {
    uint64_t values[REGISTER_COUNT];
    uint64_t known; /* the registers whose values are sure */
    /* The known ones, and those that a callee was free to change but may not have. The CFI of
     * hand-written code can rely on those, so rules may use them; nothing else may. */
    uint64_t usable;
    uint64_t pc; /* a code pointer */
    struct site *site;
    const struct signal_layout *signal; /* if this is a signal trampoline */
    enum inquest_trust trust;
    bool interrupted;  /* at the pc itself, rather than in a call that returns there */
    bool planted;      /* counts as interrupted, because no call precedes its return address */
    bool ends_stack;   /* planted for the first function on a stack to return to */
    bool sp_estimated; /* a lower bound only */
    bool after_guess;
    /* A runtime's step() may leave a word here for its next step, such as where the walk left
     * another stack. */
    uint64_t other_stack_sp;
};

bool unwinder_init(struct unwinder *unwinder, struct module_map *map);
void unwinder_deinit(struct unwinder *unwinder);

struct site *site_at(struct unwinder *unwinder, uint64_t pc, bool interrupted);
/* Makes a new row, for the registers that `arch` follows. site_row() gives the cached one. */
enum inquest_step site_read_row(struct unwinder *unwinder, const struct site *site,
                                const struct arch *arch, enum row_source source, struct row *row);
const struct site_row *site_find_row(struct unwinder *unwinder, struct site *site,
                                     enum row_source source);

static inline const struct site_row *site_row(struct unwinder *unwinder, struct site *site,
                                              enum row_source source)
{
    return site->rows[source].sought ? &site->rows[source] : site_find_row(unwinder, site, source);
}

/* The row that is sure to hold at the frame's very pc, or NULL. .ARM.exidx does not describe
 * prologues and epilogues, where an interrupted frame may be. */
static inline const struct row *frame_exact_row(struct unwinder *unwinder,
                                                const struct frame *frame, enum row_source source)
{
    return source == ROW_EXIDX && frame->interrupted ? NULL
                                                     : site_row(unwinder, frame->site, source)->row;
}

static inline uint64_t frame_sp(const struct unwinder *unwinder, const struct frame *frame)
{
    return frame->values[unwinder->arch->sp];
}

/* The address whose function, line and rules apply: a return address may be past its function. */
uint64_t frame_lookup_address(const struct unwinder *unwinder, const struct frame *frame);

void frame_from_thread(struct unwinder *unwinder, const struct thread_note *thread,
                       struct frame *frame);

/* Starts a caller's frame in generated code, which preserves no register but these two. */
void frame_init_with_sp_fp(const struct unwinder *unwinder, struct frame *frame,
                           enum inquest_trust trust, uint64_t sp, uint64_t fp);
/* Gives a frame, whose registers are set, its pc. */
void frame_set_pc(struct unwinder *unwinder, struct frame *frame, uint64_t pc, bool interrupted);

/* The layout of the signal frame at a trampoline's stack pointer, or NULL for any other frame. */
const struct signal_layout *frame_signal_layout(struct unwinder *unwinder,
                                                const struct frame *frame);
/* The layout and address of the signal frame that a handler has just returned from, to this frame.
 * NULL unless it starts at most `distance` bytes below `top`. */
const struct signal_layout *frame_returned_signal_layout(struct unwinder *unwinder,
                                                         const struct frame *frame, uint64_t top,
                                                         uint64_t distance, uint64_t *address);
const struct signal_layout *trampoline_at(struct unwinder *unwinder, uint64_t pc);

/* Leaves `caller->trust` to the method. */
enum inquest_step frame_apply_row(struct unwinder *unwinder, const struct frame *frame,
                                  const struct row *row, struct frame *caller);

/* The canonical frame address. False if nothing but a guess would give it. */
bool frame_cfa(struct unwinder *unwinder, const struct frame *frame, uint64_t *cfa);

/* Where a frame keeps its caller's value of a floating-point or vector register, by its CFI. The
 * value of an untouched one is the caller's only if calls preserve that register. */
enum saved_place { SAVED_UNKNOWN, SAVED_UNTOUCHED, SAVED_IN_MEMORY };
enum saved_place frame_find_saved(struct unwinder *unwinder, const struct frame *frame,
                                  unsigned dwarf_number, uint64_t *address);

/* Why a word of the stack could not be read. */
enum inquest_step unreadable_stack(const struct unwinder *unwinder, uint64_t address);
