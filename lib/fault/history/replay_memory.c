/* Which stores reach which loads. A slot on the stack is changed only by name, until the address of
 * its variable is given away. Any other place may be changed through any pointer. */
#include "lib/fault/history/replay.h"

enum { MAX_CELLS = 2000, MAX_TAKEN = 256, MAX_ARGUMENT_WORDS = 24 };

static int64_t distance(int64_t from, int64_t to)
{
    return (int64_t)((uint64_t)to - (uint64_t)from);
}

struct cell *replay_cell(const struct replay *replay, const struct term *base, int64_t offset,
                         unsigned size, unsigned moment)
{
    for (size_t i = replay->cells.count; i-- > 0;) {
        struct cell *cell = &replay->cells.items[i];
        if (cell->address->base == base && cell->from < moment && moment <= cell->until &&
            size <= cell->size &&
            distance(cell->address->offset, offset) ==
                (replay->arch->notes->format.big_endian ? cell->size - size : 0))
            return cell;
    }
    return NULL;
}

static void add_cell(struct replay *replay, struct term *address, unsigned size,
                     struct term *content)
{
    replay->has_failed |= replay->cells.count == MAX_CELLS ||
                          !ARRAY_PUSH(&replay->cells, (struct cell){address, content, size,
                                                                    replay->moment, STILL_HELD});
}

struct term *replay_load(struct replay *replay, struct term *address, unsigned size)
{
    struct cell *cell = replay_cell(replay, address->base, address->offset, size, STILL_HELD);
    struct term load = {TERM_LOAD, (uint8_t)size, .left = address};
    struct segment mapping;
    uint64_t place = low_bytes((uint64_t)address->offset, replay->word_size), value;

    if (cell) {
        load.right = cell->content;
        load.is_at_risk = cell->is_at_risk;
    } else if (term_equal(address, replay->thread_pointer) && replay->arch->link == REGISTER_NONE) {
        /* x86 programs read their thread pointer from the first word that it points to. */
        return replay->thread_pointer;
    } else if (!address->base && tracer_mapping(replay->tracer, place, &mapping) &&
               !(mapping.flags & PF_W) && tracer_read(replay->tracer, place, size, &value)) {
        load.right = replay_offset(replay, replay->zero, (int64_t)value);
    }
    struct term *loaded = replay_term(replay, load);
    if (!cell)
        add_cell(replay, address, size, loaded);
    return loaded;
}

void replay_take_address(struct replay *replay, struct term *address)
{
    const struct term *base = address->base;

    /* An element of a local array, or an aligned part of the frame. */
    if (base && !base->is_stack &&
        IS_AMONG(base->kind, TERM_SUM, TERM_SELECTED, TERM_AND, TERM_OR)) {
        for (int side = 0; side < 2; side++) {
            struct term *part = side ? base->right : base->left;
            if (part && term_is_on_stack(part))
                replay_take_address(replay, replay_offset(replay, part, address->offset));
        }
    }
    if (!term_is_on_stack(address))
        return;
    ARRAY_FOR_EACH (taken, &replay->taken)
        if (term_equal(*taken, address))
            return;
    replay->knows_all_taken &=
        replay->taken.count < MAX_TAKEN && ARRAY_PUSH(&replay->taken, address);
}

/* The nearest address that has been taken, at or below this one; or NULL. */
static const struct term *taken_below(const struct replay *replay, const struct term *address)
{
    const struct term *nearest = NULL;

    ARRAY_FOR_EACH (taken, &replay->taken)
        if ((*taken)->base == address->base && (*taken)->offset <= address->offset &&
            (!nearest || (*taken)->offset > nearest->offset))
            nearest = *taken;
    return nearest;
}

bool replay_is_exposed(struct replay *replay, const struct term *address)
{
    if (!term_is_on_stack(address) || !replay->knows_all_taken)
        return true;
    const struct term *taken = taken_below(replay, address);
    return taken && (!replay->may_share_object || replay->may_share_object(replay, taken, address));
}

/* Forgets what a store to a place outside the stack may have changed, but for the cells that are a
 * known distance from it. */
static void forget_aliases(struct replay *replay, const struct term *stored)
{
    ARRAY_FOR_EACH (cell, &replay->cells) {
        if (cell->until != STILL_HELD || (stored && cell->address->base == stored->base))
            continue;
        const struct term *taken =
            replay->knows_all_taken ? taken_below(replay, cell->address) : NULL;
        if ((!taken || taken != cell->apart_from) && replay_is_exposed(replay, cell->address))
            cell->until = replay->moment;
        cell->apart_from = taken;
        cell->is_at_risk |= taken != NULL;
    }
}

void replay_unknown_store(struct replay *replay)
{
    forget_aliases(replay, NULL);
}

void replay_store(struct replay *replay, struct term *address, unsigned size, struct term *content)
{
    bool is_slot = size && term_is_on_stack(address),
         is_exposed = is_slot && replay_is_exposed(replay, address);

    if (!is_slot) {
        replay_take_address(replay, address);
        forget_aliases(replay, size ? address : NULL);
    }
    ARRAY_FOR_EACH (cell, &replay->cells) {
        int64_t ahead = distance(address->offset, cell->address->offset);
        if (cell->until == STILL_HELD &&
            (cell->address->base == address->base ? ahead < size && ahead > -(int64_t)cell->size
                                                  : is_exposed && !term_is_on_stack(cell->address)))
            cell->until = replay->moment;
    }
    if (content && size && size <= replay->word_size)
        add_cell(replay, address, size, content);
}

void replay_enter_call(struct replay *replay, bool may_store)
{
    const struct arch *arch = replay->arch;
    const struct term *sp = replay->registers[arch->sp];
    int64_t arguments_end = arch->stack_arguments_offset;
    struct cell *argument;

    for (unsigned number = 0; may_store && number < arch->general_count; number++)
        if (!((arch->preserved | REGISTER_BIT(arch->sp)) & REGISTER_BIT(number)))
            replay_take_address(replay, replay->registers[number]);
    for (int i = 0; i < MAX_ARGUMENT_WORDS &&
                    (argument = replay_cell(replay, sp->base, distance(-arguments_end, sp->offset),
                                            replay->word_size, STILL_HELD));
         i++, arguments_end += replay->word_size)
        argument->is_lent = true;
    ARRAY_FOR_EACH (cell, &replay->cells)
        if (cell->until == STILL_HELD && cell->address->base == sp->base &&
            distance(sp->offset, cell->address->offset) < arch->cfa_above_sp)
            cell->until = replay->moment;
    if (may_store) {
        replay_unknown_store(replay);
        replay->calls_end = replay->moment + 1;
    }
}
