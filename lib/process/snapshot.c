#include "lib/process/snapshot.h"

#include <sys/param.h>

/* One frame can carry the stack pointer this far past the end of its stack. */
static const uint64_t MAX_OVERSHOOT = 64 << 20;

void snapshot_set_arch(struct snapshot *snapshot, const struct arch *arch)
{
    snapshot->arch = arch;
    snapshot->header.machine = arch->notes->machine;
    snapshot->header.format = snapshot->space.format = arch->notes->format;
    snapshot->notes.layout = arch->notes;
    snapshot->space.input = &snapshot->input;
}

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

bool snapshot_leads_to_code(const struct snapshot *snapshot, const struct segment *segment)
{
    if (segment->flags != PF_R)
        return segment->flags & PF_X;
    const struct segment *next = address_space_segment_from(&snapshot->space, segment->end);
    /* Step over the padding between aligned segments. */
    if (next && !next->flags)
        next = address_space_segment_from(&snapshot->space, next->end);
    return next && next->flags & PF_X;
}

struct segment snapshot_pages_below_pc(const struct snapshot *snapshot)
{
    enum { SEARCHED = 1 << 20 };
    uint64_t pc =
        snapshot->notes.thread_count ? arch_thread_pc(snapshot->arch, snapshot->notes.threads) : 0;
    const struct segment *segment = address_space_segment(&snapshot->space, pc);
    if (!segment || !(segment->flags & PF_X) || snapshot_file_at(snapshot, pc))
        return (struct segment){0};
    return (struct segment){page_floor(snapshot, pc - MIN(pc, SEARCHED)),
                            page_ceiling(snapshot, pc + 1)};
}

/* Below AT_RANDOM are the auxiliary vector, envp, argv and argc, in that order. argc is a number
 * that is followed by so many pointers to the strings, and then by a null. */
uint64_t snapshot_find_argc(struct snapshot *snapshot, uint64_t strings_end, bool only_at_hand)
{
    enum { MAX_WORDS = 1 << 20 };
    struct address_space *space = &snapshot->space;
    uint64_t random = snapshot->notes.auxv[AT_RANDOM], size = space->format.word_size;
    uint64_t pointer_count = 0, word;
    bool ends_in_null = false;

    for (uint64_t i = 0, at = (random & -size) - size; i < MAX_WORDS; i++, at -= size) {
        if ((only_at_hand && !address_space_is_at_hand(space, at)) ||
            !address_space_word(space, at, &word))
            break;
        if (ends_in_null && word && word == pointer_count)
            return at;
        pointer_count = word >= random + RANDOM_SIZE && word < strings_end ? pointer_count + 1 : 0;
        ends_in_null = !word || (ends_in_null && pointer_count);
    }
    return 0;
}
