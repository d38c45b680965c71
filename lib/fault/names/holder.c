/* A variable's location, read in a history rather than in the core: it gives a term. */
#include "lib/fault/names/view.h"
#include "lib/unwind/locator/paths.h"

static struct held held_term(const struct term *term, int64_t offset)
{
    return term ? (struct held){true, term->base, offset ? NULL : term,
                                (int64_t)((uint64_t)term->offset + (uint64_t)offset)}
                : (struct held){0};
}

static const struct term *register_at(const struct history *history, size_t moment,
                                      unsigned dwarf_number)
{
    unsigned number = arch_register(history->replay.arch, dwarf_number);

    return number == REGISTER_NONE ? NULL : history->moments[moment].registers[number];
}

/* The moment at which the function that is running at this one was entered; SIZE_MAX if unknown. */
static size_t entry_moment(const struct history *history, size_t moment)
{
    const struct tracer *tracer = history->replay.tracer;
    uint64_t entry = tracer_function(tracer, history->moments[moment].node->address).entry;

    if (entry == history->request->graph->entry)
        return history->is_from_entry ? 0 : SIZE_MAX;
    for (; moment; moment--)
        if (tracer_enters(tracer, history->moments[moment].node->address, entry) &&
            !history->moments[moment].follows_gap)
            return moment;
    return SIZE_MAX;
}

/* A location that claims to hold everywhere holds once the frame is complete. Where arguments are
 * pushed, that is before the first instruction that does more than move the stack pointer. */
static size_t settled_moment(const struct history *history)
{
    const struct arch *arch = history->replay.arch;
    size_t moment = 1;

    if (arch->argument_register_count || !history->is_from_entry)
        return history->count - 1;
    while (moment + 1 < history->count &&
           history->moments[moment + 1].registers[arch->sp]->offset <
               history->moments[moment].registers[arch->sp]->offset &&
           history->moments[moment].node->decoded->flow == FLOW_NEXT)
        moment++;
    return moment < history->count ? moment : 0;
}

static struct held piece_sum(const struct naming_context *context, const struct view *view,
                             const struct location_piece *piece, size_t moment, bool is_listed);

static struct held frame_base(const struct naming_context *context, const struct view *view,
                              size_t moment, bool is_listed)
{
    const struct history *history = context->history;
    struct location location = die_location(view->unit, view->levels[view->count - 1].die,
                                            DW_AT_frame_base, view->address);
    struct location_piece piece = {0};

    if (!location_next_piece(&location, &piece) || piece.base == PIECE_BASE_FRAME)
        return (struct held){0};
    if (!is_listed && !location.is_listed && piece.reg == history->replay.arch->sp)
        moment = settled_moment(history);
    if (piece.kind == PIECE_REGISTER)
        return held_term(register_at(history, moment, piece.reg), 0);
    return piece_sum(context, view, &piece, moment, true);
}

static struct held piece_sum(const struct naming_context *context, const struct view *view,
                             const struct location_piece *piece, size_t moment, bool is_listed)
{
    const struct history *history = context->history;
    const struct arch *arch = history->replay.arch;
    struct held base = {0};

    if (piece->base == PIECE_BASE_REGISTER)
        return held_term(register_at(history, moment, piece->reg), piece->offset);
    if (piece->base == PIECE_BASE_ENTRY_VALUE &&
        (moment = entry_moment(history, moment)) != SIZE_MAX)
        return held_term(register_at(history, moment, piece->reg), piece->offset);
    if (piece->base == PIECE_BASE_FRAME)
        base = frame_base(context, view, moment, is_listed);
    else if (piece->base == PIECE_BASE_CFA)
        base = held_term(history->entry_sp, size_pushed_by_call(arch) + arch->cfa_above_sp);
    else if (piece->base == PIECE_BASE_MODULE)
        base = (struct held){true, .offset = (int64_t)view->module->bias};
    return (struct held){base.is_known, base.base,
                         .offset = sign_extend((uint64_t)base.offset + (uint64_t)piece->offset,
                                               8 * history->replay.word_size)};
}

struct held holder_address(const struct naming_context *context, const struct view *view,
                           const struct holder *holder, size_t moment)
{
    return holder->piece.kind == PIECE_MEMORY
               ? piece_sum(context, view, &holder->piece, moment, holder->is_listed)
               : (struct held){0};
}

/* 0 if it is not one value. */
static unsigned scalar_size(const struct history *history, const struct holder *holder)
{
    uint64_t size = holder->piece.bit_size / 8;

    return (size || type_size(holder->type, &size)) && size <= history->replay.word_size
               ? (unsigned)size
               : 0;
}

struct held holder_value(const struct naming_context *context, const struct view *view,
                         const struct holder *holder, size_t moment)
{
    const struct history *history = context->history;

    if (holder->piece.kind == PIECE_REGISTER && !holder->piece.source_bit_offset)
        return held_term(register_at(history, moment, holder->piece.reg), 0);
    if (holder->piece.kind == PIECE_VALUE)
        return piece_sum(context, view, &holder->piece, moment, holder->is_listed);

    struct held address = holder_address(context, view, holder, moment);
    unsigned size = address.is_known ? scalar_size(history, holder) : 0;
    const struct cell *cell =
        size ? replay_cell(&history->replay, address.base, address.offset, size, (unsigned)moment)
             : NULL;
    return held_term(cell ? cell->content : NULL, 0);
}

static struct fact fact_of(const struct history *history, struct held held)
{
    return held.is_known ? history_fact(history,
                                        &(struct term){.base = (struct term *)held.base,
                                                       .offset = held.offset},
                                        LIKELY)
                         : (struct fact){0};
}

/* What the core has in a holder's place, or else what the history says is there. */
static bool has_value(const struct naming_context *context, const struct view *view,
                      const struct holder *holder, struct held value)
{
    const struct history *history = context->history;
    const struct arch *arch = history->replay.arch;
    size_t last = history->count - 1;
    unsigned size = scalar_size(history, holder), reg = arch_register(arch, holder->piece.reg);
    struct fact wanted = fact_of(history, value),
                address = fact_of(history, holder_address(context, view, holder, last));
    struct fact now = {.size = (uint8_t)size};
    bool uses_register =
        holder->piece.kind == PIECE_REGISTER || holder->piece.base == PIECE_BASE_REGISTER;

    if (history->request->is_in_call && uses_register &&
        (reg == REGISTER_NONE || !((arch->preserved | REGISTER_BIT(arch->sp)) & REGISTER_BIT(reg))))
        return false;
    if (wanted.size && address.size == history->replay.word_size &&
        tracer_read(history->replay.tracer, address.value, size, &now.value))
        return !facts_differ(now, wanted);

    struct held held = holder_value(context, view, holder, last);
    now = fact_of(history, held);
    return held.is_known && ((held.base == value.base && held.offset == value.offset) ||
                             (held.exact && value.exact &&
                              term_original(held.exact) == term_original(value.exact)) ||
                             (size && now.size >= size && wanted.size >= size &&
                              !low_bytes(now.value ^ wanted.value, size)));
}

/* The same piece of the same variable, if the variable's name still means it. */
static const struct holder *holder_now(const struct naming_context *context,
                                       const struct level *level, const struct holder *holder)
{
    const struct variable *named = NULL;

    if (!(level = view_level(context, view_now(context), level)))
        return NULL;
    /* An inner variable hides an outer one, and any hides an argument. */
    for (const struct variable *variable = level->variables;
         variable < level->variables + level->variable_count; variable++)
        if (variable->name && strcmp(variable->name, holder->variable->name) == 0 &&
            (!named || named->is_argument))
            named = variable;
    for (const struct holder *now = level->holders;
         now && now < level->holders + level->holder_count; now++)
        if (named && now->variable == named && named->die.addr == holder->variable->die.addr &&
            now->piece.bit_offset == holder->piece.bit_offset)
            return now;
    return NULL;
}

bool holder_holds_now(const struct naming_context *context, const struct level *level,
                      const struct holder *holder, struct held value)
{
    const struct holder *now = holder_now(context, level, holder);

    return now && has_value(context, view_now(context), now, value);
}

bool holder_is_at_now(const struct naming_context *context, const struct level *level,
                      const struct holder *holder, struct held address)
{
    const struct holder *now = holder_now(context, level, holder);
    struct held place =
        now ? holder_address(context, view_now(context), now, context->history->count - 1)
            : (struct held){0};

    return place.is_known && place.base == address.base && place.offset == address.offset;
}

/* Two addresses are in different objects if some variable starts or ends between them. */
bool view_may_share_object(struct history *history, const struct term *low, const struct term *high)
{
    struct naming_context context = *(const struct naming_context *)history->request->context;
    size_t moment = history->count - 1;
    uint64_t size;

    context.history = history;
    if (low->offset == high->offset)
        return true;
    struct view *view = view_at_moment(&context, moment);
    for (size_t i = 0; view->unit && i < view->count; i++) {
        const struct level *level = view_level(&context, view, &view->levels[i]);
        for (const struct holder *holder = level->holders;
             holder && holder < level->holders + level->holder_count; holder++) {
            struct held start = holder_address(&context, view, holder, moment);
            if (!start.is_known || start.base != low->base || holder->piece.bit_size)
                continue;
            int64_t end = type_size(holder->type, &size) ? (int64_t)((uint64_t)start.offset + size)
                                                         : INT64_MAX;
            if ((start.offset > low->offset && start.offset <= high->offset) ||
                (end > low->offset && end <= high->offset))
                return false;
        }
    }
    return true;
}
