#include "lib/process/snapshot.h"

/* One frame can carry the stack pointer this far past the end of its stack. */
static const uint64_t MAX_OVERSHOOT = 64 << 20;

void snapshot_deinit(struct snapshot *snapshot)
{
    address_space_deinit(&snapshot->space);
    notes_deinit(&snapshot->notes);
    free(snapshot->note_extents.items);
    input_deinit(&snapshot->input);
    warnings_deinit(&snapshot->warnings);
}

static int compare_with_mapping(const void *key, const void *element)
{
    const struct file_mapping *mapping = element;
    uint64_t address = *(const uint64_t *)key;

    return address < mapping->start ? -1 : address >= mapping->end;
}

const struct file_mapping *snapshot_file_at(const struct snapshot *snapshot, uint64_t address)
{
    const struct notes *notes = &snapshot->notes;

    if (!notes->file_count)
        return NULL;
    return bsearch(&address, notes->files, notes->file_count, sizeof *notes->files,
                   compare_with_mapping);
}

const struct segment *snapshot_stack_segment(const struct snapshot *snapshot, uint64_t sp)
{
    const struct segment *segment = address_space_segment_from(&snapshot->space, sp);

    /* Step over a guard page. */
    if (segment && !(segment->flags & PF_W))
        segment = address_space_segment_from(&snapshot->space, segment->end);
    if (!segment || !(segment->flags & PF_W))
        return NULL;
    return segment->start <= sp || segment->start - sp <= MAX_OVERSHOOT ? segment : NULL;
}
