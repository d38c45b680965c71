#include "lib/values/frame.h"

#include "lib/dwarf/reference.h"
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
    struct location location = variable_location(frame->site->unit, variable, frame->site->address);
    struct variable instances[MAX_VARIABLES];
    Dwarf_Die scopes[MAX_SCOPES], origin;

    if (location.kind != LOCATION_NONE || die_has(&variable, DW_AT_location))
        return location;
    size_t depth =
        function_scopes(frame->site->unit, frame->site->function, frame->site->address, scopes);
    while (depth && scopes[depth - 1].addr != frame->site->scope.addr)
        depth--;
    while (depth-- > 0)
        for (size_t i = scope_variables(frame->site->unit, scopes[depth], frame->site->address,
                                        instances, MAX_VARIABLES);
             i-- > 0;)
            if (die_follow_origin(frame->site->unit->info, (origin = instances[i].die, &origin)) &&
                origin.addr == variable.addr)
                return variable_location(frame->site->unit, instances[i].die, frame->site->address);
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
    frame->unchanged = frame->known | (cursor->frame->usable & ~frame->arch->preserved &
                                       ~REGISTER_BIT(frame->arch->sp));
}

/* Has an epilogue already moved the stack pointer from where the function's body keeps it? */
static bool stack_pointer_is_released(const struct value_frame *frame)
{
    struct unwinder *unwinder = frame->model->unwinder;
    const struct row *row =
        site_row(unwinder, site_at(unwinder, frame->site->body + frame->module->bias, true),
                 ROW_CFI)
            ->row;

    return row && row->cfa.kind == RULE_VALUE && row->cfa.base == frame->arch->sp &&
           frame->cfa - frame->registers[frame->arch->sp] < (uint64_t)row->cfa.offset;
}

/* clang names a register as the frame base, for the whole function. It is one only between the
 * prologue and the epilogue. */
static bool register_is_frame_base(const struct value_frame *frame, unsigned number)
{
    const struct inquest_frame *machine = frame->named->machine;

    if (frame->in_prologue)
        return false;
    if (!frame->has_cfa || machine->lookup_address != machine->pc)
        return true;
    return number == frame->arch->sp
               ? !stack_pointer_is_released(frame)
               : frame->frame_base >= machine->sp &&
                     frame->frame_base <= frame->cfa - frame->arch->cfa_above_sp &&
                     (frame->cfa - frame->arch->cfa_above_sp > machine->sp);
}

static enum missing find_frame_base(struct value_frame *frame)
{
    struct location location = frame->site->frame_base;
    struct location_piece piece = {0};
    struct typed_number base = {0};

    if (!location_next_piece(&location, &piece))
        return MISSING_OPTIMIZED_OUT;
    if (piece.kind == PIECE_REGISTER)
        return !value_frame_word(frame, piece.reg, &frame->frame_base)          ? MISSING_REGISTER
               : location.is_listed || register_is_frame_base(frame, piece.reg) ? NOT_MISSING
                                                                                : MISSING_PROLOGUE;
    enum missing missing = frame_evaluate(frame, &location, piece.code, NULL, &base);
    frame->frame_base = base.low;
    return missing;
}

struct value_frame *value_frame_get(struct frame_model *model,
                                    const struct inquest_named_frame *named)
{
    struct value_frame *frame = table_get(&model->value_frames, (uintptr_t)named);
    struct value_site *site = frame ? NULL : value_site_get(model, named);
    bool is_jump = named->kind == INQUEST_FRAME_TAIL_CALL;

    if (frame || site)
        finder_blame(model->unwinder->map->finder, (frame ? frame->site : site)->unit->file);
    if (!site || !(frame = ARENA_NEW(&model->unwinder->arena, struct value_frame)))
        return frame;
    *frame = (struct value_frame){
        model,
        named,
        model->unwinder->arch,
        module_map_find(model->unwinder->map,
                        is_jump ? named->jump : named->machine->lookup_address),
        site,
        .in_prologue = site->address >= site->entry && site->address < site->body,
        .frame_base_missing = MISSING_UNREADABLE_DWARF /* if it is given in terms of itself */};
    if (!frame->module || !table_put(&model->value_frames, (uintptr_t)named, frame))
        return NULL;
    if (is_jump)
        return frame;
    read_registers(frame);
    frame->frame_base_missing = find_frame_base(frame);
    return frame;
}

/* gcc ends a location one byte before the end of a call that destroys it; clang does not. On POWER,
 * that end comes an instruction after the return address. */
struct value_frame *value_frame_for(struct value_frame *frame, const struct location *location)
{
    const struct inquest_frame *machine = frame->named->machine;
    struct arena *arena = &frame->model->unwinder->arena;

    if (!frame->site->is_by_gcc || !location->end || machine->lookup_address == machine->pc ||
        location->end % frame->arch->instruction_alignment)
        return frame->original ? frame->original : frame;
    if (!frame->trusting && (frame->trusting = arena_copy(arena, frame, sizeof *frame))) {
        frame->trusting->known = frame->unchanged;
        frame->trusting->trusting = frame->trusting;
        frame->trusting->original = frame;
    }
    return frame->trusting ? frame->trusting : frame;
}
