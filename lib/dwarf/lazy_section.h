/* A compressed section whose bytes are filled in as they are needed: from the file's index if there
 * is one, and else by inflating it. If the index proves damaged, inflating takes over.
 *
 * A result of false means that the section itself is damaged, or that memory has run out. When a
 * function that reaches returns, no thread is at work on the section. */
#pragma once

#include "lib/base/array.h"
#include "lib/dwarf/index/index_file.h"
#include "lib/elf/inflation.h"

struct lazy_section {
    struct bytes bytes;
    const struct elf_file *file;
    const struct elf_section *section;
    struct arena *arena;
    struct index_part *indexed;
    struct inflation *inflation; /* NULL while the index serves */
    struct unit_sieve *sieve;
    bool is_whole;
    ARRAY(size_t) unit_ends; /* of the units whose heads are there */
};

/* `out` has room for the section. If there is an `index`, `out` starts a page and the room is in
 * whole pages. NULL when out of memory. */
struct lazy_section *lazy_section_create(const struct elf_file *file,
                                         const struct elf_section *section,
                                         struct debug_index *index, uint8_t *out,
                                         struct arena *arena);

/* Lets the units that nobody asks for be left out. Call it first. */
void lazy_section_sift(struct lazy_section *lazy);

/* Starts inflating as far as the offset, on another thread. If a unit starts there, it is kept. */
void lazy_section_expect(struct lazy_section *lazy, uint64_t offset);

bool lazy_section_reach(struct lazy_section *lazy, uint64_t offset, uint64_t size);
bool lazy_section_reach_string(struct lazy_section *lazy, size_t offset);
/* Has the section's own checksum verified, which means inflating all of it. */
bool lazy_section_verify(struct lazy_section *lazy);

/* For .debug_info: the first UNIT_HEAD_SIZE bytes of each unit up to the one that holds `offset`.
 */
bool lazy_section_reach_heads(struct lazy_section *lazy, uint64_t offset);
/* Those, and the whole of that last unit. */
bool lazy_section_reach_unit(struct lazy_section *lazy, uint64_t offset);
/* Waits a moment for the thread that inflates .debug_info, and adds to `unit_ends` the units that
 * it has finished. False once there is no such thread. */
bool lazy_section_follow_units(struct lazy_section *lazy);
