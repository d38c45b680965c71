#include "lib/values/frame.h"

#include "lib/dwarf/reference.h"
#include "lib/dwarf/split_unit.h"
#include "lib/frames/state.h"
#include "lib/values/evaluate.h"

bool value_frame_word(const struct value_frame *frame, uint64_t number, uint64_t *word)
{
    unsigned ours = arch_register(frame->arch, number);

    if (number && number == frame->arch->pc_number)
        *word = frame->named->machine->pc;
    else if (ours != REGISTER_NONE && frame->known & REGISTER_BIT(ours))
        *word = frame->registers[ours];
    else
        return false;
    return true;
}

enum missing value_frame_read(const struct value_frame *frame, uint64_t address, void *bytes,
                              size_t size)
{
    struct module_map *map = value_frame_map(frame);
    size_t got = memory_read(map, address = arch_data_address(frame->arch, address), bytes, size);
    const struct segment *segment = address_space_segment(&map->snapshot->space, address + got);

    if (got == size)
        return NOT_MISSING;
    if (segment)
        return segment->flags & PF_R ? MISSING_NOT_DUMPED : MISSING_BAD_ADDRESS;
    /* gdb leaves out the mappings that it does not dump. */
    return snapshot_file_at(map->snapshot, address + got) ? MISSING_NOT_DUMPED
                                                          : MISSING_BAD_ADDRESS;
}

struct location value_frame_locate(const struct value_frame *frame, Dwarf_Die variable)
{
    struct location location = variable_location(frame->unit, variable, frame->address);
    struct variable instances[MAX_VARIABLES];
    Dwarf_Die scopes[MAX_SCOPES], origin;

    if (location.kind != LOCATION_NONE || die_has(&variable, DW_AT_location))
        return location;
    size_t depth = function_scopes(frame->unit, frame->function, frame->address, scopes);
    while (depth && scopes[depth - 1].addr != frame->scope.addr)
        depth--;
    while (depth-- > 0)
        for (size_t i = scope_variables(frame->unit, scopes[depth], frame->address, instances,
                                        MAX_VARIABLES);
             i-- > 0;)
            if (die_follow_origin(frame->unit->info, (origin = instances[i].die, &origin)) &&
                origin.addr == variable.addr)
                return variable_location(frame->unit, instances[i].die, frame->address);
    return location;
}

static void read_registers(struct value_frame *frame)
{
    const struct inquest_cursor *cursor = frame_state_cursor(frame->model, frame->named);

    frame->is_guess = !cursor;
    if (!cursor)
        return;
    memcpy(frame->registers, cursor->frame->values, sizeof frame->registers);
    frame->has_cfa = frame_cfa(frame->model->unwinder, cursor->frame, &frame->cfa);
    frame->known = cursor->frame->known;
    if (cursor->frame->sp_estimated)
        frame->known &= ~REGISTER_BIT(frame->arch->sp);
}

/* Compilers start a function's second row of the line table where its arguments are in place. The
 * result is as linked, and is `entry` if the function has no second row. */
static uint64_t find_prologue_end(struct value_frame *frame, uint64_t *entry)
{
    const struct line_table *lines = &frame->unit->lines;
    Dwarf_Addr base, end;

    if (unit_die_ranges(frame->unit, &frame->function, 0, &base, entry, &end) <= 0)
        return *entry = 0;
    const struct line_row *row = line_table_find(lines, *entry);
    if (!row || ++row == lines->rows.items + lines->rows.count)
        return *entry;
    return row->address > *entry && row->address < end ? row->address : *entry;
}

/* Has an epilogue already moved the stack pointer from where the function's body keeps it? */
static bool stack_pointer_is_released(const struct value_frame *frame, uint64_t body)
{
    struct unwinder *unwinder = frame->model->unwinder;
    const struct row *row =
        site_row(unwinder, site_at(unwinder, body + frame->module->bias, true), ROW_CFI)->row;

    return row && row->cfa.kind == RULE_VALUE && row->cfa.base == frame->arch->sp &&
           frame->cfa - frame->registers[frame->arch->sp] < (uint64_t)row->cfa.offset;
}

/* clang names a register as the frame base, for the whole function. It is one only between the
 * prologue and the epilogue. */
static bool register_is_frame_base(const struct value_frame *frame, unsigned number, uint64_t body)
{
    const struct inquest_frame *machine = frame->named->machine;

    if (frame->in_prologue)
        return false;
    if (!frame->has_cfa || machine->lookup_address != machine->pc)
        return true;
    return number == frame->arch->sp
               ? !stack_pointer_is_released(frame, body)
               : frame->frame_base >= machine->sp &&
                     frame->frame_base <= frame->cfa - frame->arch->cfa_above_sp &&
                     (frame->cfa - frame->arch->cfa_above_sp > machine->sp);
}

static enum missing find_frame_base(struct value_frame *frame, uint64_t body)
{
    struct location location =
        die_location(frame->unit, frame->function, DW_AT_frame_base, frame->address);
    struct location_piece piece = {0};
    struct typed_number base = {0};

    if (!location_next_piece(&location, &piece))
        return MISSING_OPTIMIZED_OUT;
    if (piece.kind == PIECE_REGISTER)
        return !value_frame_word(frame, piece.reg, &frame->frame_base) ? MISSING_REGISTER
               : location.is_listed || register_is_frame_base(frame, piece.reg, body)
                   ? NOT_MISSING
                   : MISSING_PROLOGUE;
    enum missing missing = frame_evaluate(frame, &location, piece.code, NULL, &base);
    frame->frame_base = base.low;
    return missing;
}

static void open_frame(struct value_frame *frame)
{
    uint64_t entry, body = find_prologue_end(frame, &entry);

    frame->in_prologue = frame->address >= entry && frame->address < body;
    read_registers(frame);
    frame->frame_base_missing = MISSING_UNREADABLE_DWARF; /* if it is given in terms of itself */
    frame->frame_base_missing = find_frame_base(frame, body);
}

struct value_frame *value_frame_get(struct frame_model *model,
                                    const struct inquest_named_frame *named)
{
    struct value_frame *frame = table_get(&model->value_frames, (uintptr_t)named);
    struct frame_scopes scopes;

    if (frame)
        return frame;
    if (named->kind > INQUEST_FRAME_INLINED || !frame_state_scopes(model, named, &scopes) ||
        !(frame = ARENA_NEW(&model->unwinder->arena, struct value_frame)))
        return NULL;
    *frame =
        (struct value_frame){model,
                             named,
                             model->unwinder->arch,
                             module_map_find(model->unwinder->map, named->machine->lookup_address),
                             scopes.unit,
                             scopes.address,
                             scopes.function,
                             scopes.dies[0]};
    if (!frame->module || !table_put(&model->value_frames, (uintptr_t)named, frame))
        return NULL;
    open_frame(frame);
    return frame;
}
