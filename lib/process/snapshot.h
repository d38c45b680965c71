/* A process at one moment: its threads and its memory. */
#pragma once

#include "lib/arch/arch.h"
#include "lib/process/address_space.h"
#include "lib/process/elf_header.h"
#include "lib/process/signals.h"
#include "notes/notes.h"

/* A slim core is whole even if its original was not. An empty segment of this type, from the range
 * that ELF leaves to systems, remembers that: its two addresses are a struct truncation. */
enum { PT_TRUNCATION = 0x696e7101 };

struct truncation {
    uint64_t size, expected_size; /* both 0 for a whole core */
};

struct snapshot {
    struct input input;
    struct elf_header header;
    ARRAY(struct extent) note_extents;
    struct truncation truncation;
    const struct arch *arch;
    struct notes notes; /* the crashed thread is moved to the front */
    bool crashed;
    const char *finding; /* see inquest_set_finding(); or NULL */
    bool is_running;     /* its threads are not stopped, so their registers are all 0 */
    struct address_space space;
    uint64_t page_size;
    uint8_t id[ID_SIZE];
    struct warnings warnings;
};

/* How the analysis will use the heap. It is guessed from the notes and the list of segments, before
 * any memory of a streamed core has arrived. */
struct heap_hint {
    bool is_read;          /* the analysis follows pointers all over the heap */
    uint64_t unread_below; /* except in large mappings below this address */
};
typedef struct heap_hint heap_hinter(const struct snapshot *snapshot);

/* Reads the core that `snapshot->input` has been opened on. */
bool snapshot_read_core(struct snapshot *snapshot, const struct inquest_options *options,
                        heap_hinter *hint_heap, struct inquest_error *error);
/* Sets the architecture, and all that follows from it. */
void snapshot_set_arch(struct snapshot *snapshot, const struct arch *arch);
void snapshot_deinit(struct snapshot *snapshot);

static inline uint64_t page_floor(const struct snapshot *snapshot, uint64_t address)
{
    return address & ~(snapshot->page_size - 1);
}

static inline uint64_t page_ceiling(const struct snapshot *snapshot, uint64_t address)
{
    return page_floor(snapshot, address + snapshot->page_size - 1);
}

/* The NT_FILE entry that holds the address, or NULL. */
const struct file_mapping *snapshot_file_at(const struct snapshot *snapshot, uint64_t address);

/* The segment that a stack pointer belongs to. After an overflow it lies below the segment. */
const struct segment *snapshot_stack_segment(const struct snapshot *snapshot, uint64_t sp);

/* Is the segment executable, or the read-only one just before an executable one? A loaded ELF
 * header lies at the start of one of these; a heap is neither. */
bool snapshot_leads_to_code(const struct snapshot *snapshot, const struct segment *segment);

/* If the first thread runs code that no file holds, an ELF header may lie a little below its pc.
 * These are the pages to search, or none. */
struct segment snapshot_pages_below_pc(const struct snapshot *snapshot);

/* The address of argc on the main stack, with argv after it; 0 if they have been overwritten. The
 * strings of the arguments lie between the AT_RANDOM bytes and `strings_end`. */
uint64_t snapshot_find_argc(struct snapshot *snapshot, uint64_t strings_end, bool only_at_hand);
