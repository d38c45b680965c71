#include "lib/fault/names/spell.h"

struct expression expression_in(const struct view *view, struct type type)
{
    return (struct expression){.type = type,
                               .is_current = true,
                               .is_rust =
                                   view->unit && dwarf_srclang(&view->unit->root) == DW_LANG_Rust};
}

static bool is_programmers(const struct variable *variable)
{
    return variable->name && !is_library_name(variable->name) && !strchr(variable->name, '.');
}

bool spell_holder(const struct spelling *spelling, const struct holder *holder, struct held value,
                  int wants, struct expression *out)
{
    uint64_t size = holder->piece.bit_size / 8;

    *out = expression_in(view_at_moment(spelling->context, spelling->moment), holder->type);
    if (!is_programmers(holder->variable) || (!size && !type_size(holder->type, &size)) ||
        size > spelling->context->history->replay.word_size ||
        !expression_append(out, "%s", holder->variable->name) ||
        !expression_select(out, (struct displacement){(int64_t)(holder->piece.bit_offset / 8),
                                                      .size = (unsigned)size, .wants = wants}))
        return false;
    out->is_current = holder_holds_now(spelling->context, spelling->level, holder, value);
    return true;
}

/* A search of the variables for one that holds a term. */
struct holder_match {
    const struct term *term;
    const struct displacement
        *displacement; /* to go on by, if the variable is a pointer to follow */
    bool
        is_exact; /* it must be on the term's own way; else any that is equal will do, or near it */
};

static bool is_very_term(struct held value, const struct term *term)
{
    return value.exact == term ||
           (value.exact && term->kind == TERM_LOAD && value.exact == term->right);
}

static bool spell_match(const struct spelling *spelling, const struct holder *holder,
                        struct held value, const struct holder_match *match, int wants,
                        struct expression *out)
{
    int64_t distance = (int64_t)((uint64_t)match->term->offset - (uint64_t)value.offset);

    if (!value.is_known ||
        (match->is_exact ? !is_very_term(value, match->term)
                         : !value.base || value.base != match->term->base) ||
        (distance && !match->displacement) || !spell_holder(spelling, holder, value, wants, out))
        return false;
    if (!match->displacement)
        return true;
    struct displacement displacement = *match->displacement;
    displacement.offset = (int64_t)((uint64_t)displacement.offset + (uint64_t)distance);
    return expression_dereference(out, displacement);
}

/* A variable's location may be stated for only part of a value's life, so both ends are tried. */
static bool spell_variable(const struct spelling *spelling, const struct holder_match *match,
                           int wants, struct expression *out)
{
    const struct naming_context *context = spelling->context;
    size_t last = context->history->count - 1;
    size_t made_at = match->term->moment;
    size_t moments[] = {spelling->moment, made_at < last ? made_at + 1 : last, last,
                        made_at ? made_at - 1 : last};

    for (size_t i = 0; i < LENGTH(moments); i++) {
        struct view *view = view_at_moment(context, moments[i]);
        const struct level *level =
            i && moments[i] == moments[i - 1] ? NULL : view_level(context, view, spelling->level);
        for (size_t j = 0; level && j < level->holder_count; j++) {
            const struct holder *holder = &level->holders[j];
            /* A variable that lives in memory is used only if it is loaded from there. */
            if ((holder->piece.kind != PIECE_MEMORY || holder->is_listed || !match->is_exact) &&
                spell_match(spelling, holder, holder_value(context, view, holder, moments[i]),
                            match, wants, out))
                return true;
        }
    }
    return false;
}

/* A variable in memory, of which the address is that of a part. */
static bool spell_variable_at(const struct spelling *spelling, const struct term *address,
                              struct displacement displacement, struct expression *out)
{
    const struct naming_context *context = spelling->context;
    struct view *view = view_at_moment(context, spelling->moment);
    const struct level *level = view_level(context, view, spelling->level);

    for (size_t i = 0; level && i < level->holder_count; i++) {
        const struct holder *holder = &level->holders[i];
        struct held start = holder_address(context, view, holder, spelling->moment);
        struct displacement rest = displacement;
        uint64_t size = holder->piece.bit_size / 8;
        uint64_t offset =
            (uint64_t)address->offset + (uint64_t)displacement.offset - (uint64_t)start.offset;
        if (!start.is_known || start.base != address->base || !is_programmers(holder->variable) ||
            (!size && !type_size(type_define(holder->type), &size)) || offset >= size)
            continue;
        rest.offset = (int64_t)(offset + holder->piece.bit_offset / 8);
        *out = expression_in(view, holder->type);
        if (expression_append(out, "%s", holder->variable->name) && expression_select(out, rest)) {
            out->is_current = holder_is_at_now(context, level, holder, start);
            return true;
        }
    }
    return false;
}

static bool spell_address(struct spelling *spelling, const struct term *address,
                          struct displacement displacement, struct expression *out);

/* The texts of a displacement's indexes. */
struct subscripts {
    struct expression texts[MAX_INDEXES];
    bool is_current;
};

/* The subscripts of an array of arrays may have been added up before they were scaled. */
static bool add_index(struct spelling *spelling, const struct term *index, uint64_t scale,
                      struct displacement *displacement, struct subscripts *subscripts)
{
    const struct term *base = index->base;
    struct expression *text = &subscripts->texts[displacement->index_count];

    if (displacement->index_count == MAX_INDEXES || !spelling->budget)
        return false;
    spelling->budget--;
    bool is_scaled = base && base->kind == TERM_SCALED;
    bool is_named = !(is_scaled && scale == 1) &&
                    spell_value(spelling, index, WANTS_NUMBER, text) && expression_finish(text);
    if (!is_named && (is_scaled || (base && base->kind == TERM_SUM && scale > 1 &&
                                    !displacement->index_count))) {
        struct displacement split = *displacement;
        split.offset = (int64_t)((uint64_t)split.offset + (uint64_t)index->offset * scale);
        if (is_scaled ? add_index(spelling, base->left, scale * (uint64_t)base->amount, &split,
                                  subscripts)
                      : add_index(spelling, base->left, scale, &split, subscripts) &&
                            add_index(spelling, base->right, scale, &split, subscripts) &&
                            split.indexes[0].scale != split.indexes[1].scale) {
            *displacement = split;
            return true;
        }
    }
    subscripts->is_current &= !is_named || text->is_current;
    displacement->indexes[displacement->index_count++] =
        (struct subscript){scale, is_named ? text->text : "?"};
    return true;
}

static bool spell_element(struct spelling *spelling, const struct term *pointer,
                          const struct term *index, struct displacement displacement,
                          struct expression *out)
{
    struct subscripts subscripts = {.is_current = true};

    if ((pointer->base && pointer->base->kind == TERM_SCALED) ||
        !add_index(spelling, index, 1, &displacement, &subscripts) ||
        !spell_address(spelling, pointer, displacement, out))
        return false;
    out->is_current &= subscripts.is_current;
    return true;
}

/* To choose between two members without a branch, a compiler computes the member's offset. */
static bool spell_chosen_member(struct spelling *spelling, const struct term *pointer,
                                const struct term *offset, struct displacement displacement,
                                struct expression *out)
{
    uint64_t value;

    if (!history_value(spelling->context->history, offset, SURE, &value) || value >= NULL_REGION)
        return false;
    displacement.offset = (int64_t)((uint64_t)displacement.offset + value);
    return spell_address(spelling, pointer, displacement, out) && !strchr(out->text, '[');
}

static bool spell_pointer_formula(struct spelling *spelling, const struct term *term,
                                  struct displacement displacement, struct expression *out)
{
    bool is_library;

    if (term->kind == TERM_LOAD)
        return spell_load(spelling, term, WANTS_POINTER, out) &&
               expression_dereference(out, displacement);
    if (term->kind == TERM_RESULT)
        return spell_call(spelling, term, WANTS_POINTER, &is_library, out) &&
               !(is_library && term->left) && expression_dereference(out, displacement);
    if (term->kind == TERM_SUM && term->left->base && term->right->base)
        return spell_element(spelling, term->left, term->right, displacement, out) ||
               spell_element(spelling, term->right, term->left, displacement, out) ||
               spell_chosen_member(spelling, term->left, term->right, displacement, out) ||
               spell_chosen_member(spelling, term->right, term->left, displacement, out);
    const struct term *selected =
        term->kind == TERM_SELECTED ? history_selected(spelling->context->history, term) : NULL;
    return selected && spell_address(spelling, selected, displacement, out);
}

static bool spell_address(struct spelling *spelling, const struct term *address,
                          struct displacement displacement, struct expression *out)
{
    const struct history *history = spelling->context->history;
    struct displacement rest = displacement;

    for (const struct term *term = address; spelling->budget; term = term_source(term)) {
        spelling->budget -= !term->is_in_callee || term->kind == TERM_LOAD;
        rest.offset = (int64_t)((uint64_t)displacement.offset + (uint64_t)address->offset -
                                (uint64_t)term->offset);
        if ((!term_is_on_stack(term) && !term->is_in_callee &&
             spell_variable(spelling, &(struct holder_match){term, &rest, true}, WANTS_POINTER,
                            out)) ||
            spell_pointer_formula(spelling, term, rest, out))
            return true;
        if (!term_source(term) || term_source(term)->base != address->base)
            break;
    }
    if (!spelling->budget)
        return false;
    if (spell_variable_at(spelling, address, displacement, out) ||
        spell_variable(spelling, &(struct holder_match){address, &displacement}, WANTS_POINTER,
                       out) ||
        spell_global(spelling, address, displacement, out))
        return true;
    /* The address of a global array is a constant, so that all the rest is the index. */
    struct term array = {.offset = address->offset};
    struct segment mapping;
    return address->base && !term_is_on_stack(address) &&
           tracer_mapping(history->replay.tracer,
                          low_bytes((uint64_t)address->offset, history->replay.word_size),
                          &mapping) &&
           spell_element(spelling, &array, address->base, displacement, out);
}

bool spell_place(struct spelling *spelling, const struct term *address, unsigned size, int wants,
                 struct expression *out)
{
    return spell_address(spelling, address, (struct displacement){.size = size, .wants = wants},
                         out);
}

bool spell_load(struct spelling *spelling, const struct term *load, int wants,
                struct expression *out)
{
    const struct history *history = spelling->context->history;
    size_t moment = spelling->moment;

    spelling->moment = load->moment;
    bool is_named = spell_place(spelling, load->left, load->size, wants, out);
    spelling->moment = moment;
    if (!is_named)
        return false;
    enum holding holding = history_load_holds(history, load);
    const struct cell *cell =
        replay_cell(&history->replay, load->left->base, load->left->offset, load->size, STILL_HELD);
    /* In a process of which little is known, nothing would show another thread's later write. */
    bool is_undisturbed =
        history->replay.tracer->knows_all_mappings || load->left->base == history->entry_sp;
    out->is_current &= holding == HOLDING_YES || (holding == HOLDING_UNKNOWN && is_undisturbed &&
                                                  cell && cell->from <= load->moment);
    return true;
}

bool spell_value(struct spelling *spelling, const struct term *term, int wants,
                 struct expression *out)
{
    for (const struct term *source; spelling->budget; term = source) {
        spelling->budget--;
        if (spell_variable(spelling, &(struct holder_match){term, .is_exact = true}, wants, out) ||
            (term->kind == TERM_LOAD && spell_load(spelling, term, wants, out)) ||
            (term->base == term &&
             spell_variable(spelling, &(struct holder_match){term}, wants, out)))
            return true;
        if (!(source = term_source(term)))
            break;
        long long step = sign_extend(term_step(term, source), 32);
        if (step)
            return wants == WANTS_NUMBER && spell_value(spelling, source, wants, out) &&
                   expression_finish(out) &&
                   expression_append(out, " %c %lld", step < 0 ? '-' : '+', llabs(step));
    }
    return false;
}
