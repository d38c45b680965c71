#include "lib/frames/declaration.h"

#include "lib/base/shortage.h"
#include "lib/dwarf/reference.h"
#include "lib/dwarf/scopes.h"
#include "lib/dwarf/split_unit.h"
#include "lib/dwarf/types.h"
#include "lib/dwarf/variables.h"

enum { MAX_SEARCHED_DIES = 200000, MAX_INLININGS = 1024 };
enum { IS_NORETURN = 1, IS_VARIADIC = 2, TAKES_TEXT = 4 };

/* The answer for a declaration is its flags, its number of arguments, then its stretches. That for
 * other inlinings has for each the number of its stretches, then those. */
struct inquiry {
    struct function_place place;
    unsigned inlinings_left; /* 0 if the declaration is wanted */
    unsigned dies_left;
    struct unit *unit;
    ARRAY(uint64_t) numbers;
};

static size_t add_stretches(struct inquiry *inquiry, Dwarf_Die *call)
{
    Dwarf_Addr base, start, end;
    size_t count = 0;

    for (ptrdiff_t next = 0;
         count < MAX_STRETCHES &&
         (next = unit_die_ranges(inquiry->unit, call, next, &base, &start, &end)) > 0;)
        count += start < end && ARRAY_PUSH(&inquiry->numbers, start);
    return count;
}

struct inlined_call {
    const void *function; /* its DIE */
    uint64_t line, column;
};

static struct inlined_call inlined_call_of(struct debug_info *info, Dwarf_Die die)
{
    struct inlined_call call = {0};
    Dwarf_Die origin = die;

    if (die_follow_origin(info, &origin))
        call.function = origin.addr;
    die_number(&die, DW_AT_call_line, &call.line);
    die_number(&die, DW_AT_call_column, &call.column);
    return call;
}

static void add_inlinings(struct inquiry *inquiry, Dwarf_Die *parent, struct inlined_call call,
                          int depth)
{
    Dwarf_Die child;

    FOR_EACH_CHILD (child, parent) {
        int tag = dwarf_tag(&child);
        if (!inquiry->dies_left || !inquiry->inlinings_left)
            return;
        inquiry->dies_left--;
        struct inlined_call other = tag == DW_TAG_inlined_subroutine
                                        ? inlined_call_of(inquiry->unit->info, child)
                                        : (struct inlined_call){0};
        if (other.function && other.function == call.function &&
            (other.line != call.line || other.column != call.column)) {
            size_t at = inquiry->numbers.count;
            if (ARRAY_PUSH(&inquiry->numbers, 0)) {
                size_t count = add_stretches(inquiry, &child);
                inquiry->numbers.items[at] = count;
            }
            inquiry->inlinings_left--;
            return;
        }
        if (depth < MAX_DIE_NESTING && (other.function || tag_is_block(tag) ||
                                        tag == DW_TAG_subprogram || tag == DW_TAG_namespace))
            add_inlinings(inquiry, &child, call, depth + 1);
    }
}

static uint64_t read_flags(struct debug_info *info, Dwarf_Die die)
{
    uint64_t flags = 0;
    Dwarf_Die child;
    int origins = 0;

    do {
        flags |= die_has(&die, DW_AT_noreturn) ? IS_NORETURN : 0;
        FOR_EACH_CHILD (child, &die) {
            int tag = dwarf_tag(&child);
            if (tag == DW_TAG_unspecified_parameters && die_has(&die, DW_AT_name))
                flags |= IS_VARIADIC;
            if (tag == DW_TAG_formal_parameter && type_kind(type_of(info, child)) == TYPE_POINTER &&
                strcmp(type_bare_name(type_target(type_of(info, child))), "char") == 0)
                flags |= TAKES_TEXT;
        }
    } while (origins++ < MAX_ORIGINS && die_follow_origin(info, &die));
    return flags;
}

static void add_declaration(struct inquiry *inquiry, Dwarf_Die scope)
{
    struct variable variables[MAX_VARIABLES];
    size_t count =
        scope_variables(inquiry->unit, scope, inquiry->place.address, variables, MAX_VARIABLES);

    while (count && !variables[count - 1].is_argument)
        count--;
    if (ARRAY_PUSH(&inquiry->numbers, read_flags(inquiry->unit->info, scope)) &&
        ARRAY_PUSH(&inquiry->numbers, count) && inquiry->place.depth)
        add_stretches(inquiry, &scope);
}

static void work_out(void *context)
{
    struct inquiry *inquiry = context;
    struct function_place place = inquiry->place;
    struct unit *unit = inquiry->unit = debug_info_unit(place.image, place.address);
    Dwarf_Die scopes[MAX_SCOPES];

    if (!unit || place.depth >= unit_scopes(unit, place.address, scopes))
        return;
    if (inquiry->inlinings_left)
        add_inlinings(inquiry, &unit->root, inlined_call_of(unit->info, scopes[place.depth]), 0);
    else
        add_declaration(inquiry, scopes[place.depth]);
}

static const struct memo_answer *ask(struct function_place place, unsigned inlinings)
{
    static const struct memo_answer nothing;
    struct image *image = place.image;
    uint64_t question = memo_question(inlinings ? MEMO_OTHER_INLININGS : MEMO_DECLARATION,
                                      place.address, (uint64_t)inlinings << 32 | place.depth);
    struct inquiry inquiry = {place, inlinings, MAX_SEARCHED_DIES};

    image_open_names(image);
    const struct memo_answer *answer = memo_get(&image->memo, question);
    if (!answer && !shortage_check() && dwarf_try(work_out, &inquiry))
        answer = memo_put(&image->memo, question, inquiry.numbers.items, inquiry.numbers.count,
                          !unit_needs_other_file(inquiry.unit));
    finder_blame(image->finder, NULL);
    free(inquiry.numbers.items);
    return answer && !debug_info_proved_unusable(image) ? answer : &nothing;
}

struct function_place function_place_of(struct frame_model *model,
                                        const struct inquest_named_frame *frame)
{
    const struct thread_frames *thread = &model->threads[frame->thread];
    uint64_t address = frame->jump ?: frame->machine->lookup_address;
    struct module *module = module_map_find(model->unwinder->map, address);

    if (!module)
        return (struct function_place){0};
    struct function_place place = {module_image(model->unwinder->map, module),
                                   address - module->bias};
    while (frame + place.depth + 1 < thread->named + thread->count &&
           frame[place.depth].location->inlined)
        place.depth++;
    return place;
}

struct declaration declaration_at(struct function_place place)
{
    const struct memo_answer *answer = ask(place, 0);

    if (answer->count < 2)
        return (struct declaration){0};
    uint64_t flags = answer->numbers[0];
    return (struct declaration){true,
                                flags & IS_NORETURN,
                                flags & IS_VARIADIC,
                                flags & TAKES_TEXT,
                                answer->numbers[1],
                                {answer->numbers + 2, answer->count - 2}};
}

bool any_other_inlining(struct function_place place,
                        bool (*test)(const void *context, struct stretches code),
                        const void *context)
{
    /* The first mostly decides, and finding it seldom takes a walk of the whole unit. */
    static const unsigned limits[] = {1, MAX_INLININGS};
    size_t at = 0;

    for (size_t i = 0; i < LENGTH(limits) && (!i || at); i++)
        for (const struct memo_answer *answer = ask(place, limits[i]);
             at < answer->count && answer->numbers[at] < answer->count - at;
             at += 1 + answer->numbers[at])
            if (test(context, (struct stretches){answer->numbers + at + 1, answer->numbers[at]}))
                return true;
    return false;
}
