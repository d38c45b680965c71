/* Reads the index of a debug file: its sections ready inflated, and tables that spare the reading
 * of whole units. Each block is checked when it is first needed. An index is never the only source,
 * so whatever fails here, the caller works out from the debug file. */
#pragma once

#include "lib/files/finder.h"

#define INDEX_SUFFIX ".inquest-index"

enum { INDEX_BLOCK_SIZE = 4096 };

/* Reading a smaller file takes too little time, and one out of an archive has no lasting stamp. */
bool file_is_worth_indexing(const struct elf_file *file);

/* Without the suffix. Whoever keeps an index can work this out without parsing the debug file. */
struct index_name {
    char text[33];
} index_name(const struct file_stamp *stamp);

/* From the finder's folder of indexes. The arena owns it. NULL if there is none for this very file.
 */
struct debug_index *debug_index_find(const struct finder *finder, const struct elf_file *file,
                                     struct arena *arena);
/* The same, from a descriptor that it takes over, which may be -1. */
struct debug_index *debug_index_open(int fd, const struct file_stamp *stamp, struct arena *arena);
/* For the maker, which reads the sections back to make the tables. */
struct debug_index *debug_index_open_unfinished(int fd, const struct file_stamp *stamp,
                                                struct arena *arena);

/* Reads every block. */
bool debug_index_verify(struct debug_index *index);
/* Has any block failed so far? From then on none is read. */
bool debug_index_is_damaged(const struct debug_index *index);

struct index_part {
    struct debug_index *index;
    uint64_t first_block;
    uint8_t *bytes; /* not to be read until they are reached */
    size_t size;
    bool is_mapped;   /* as a whole */
    bool is_loaded[]; /* for each block */
};

/* These accept NULL, and return it if there is no such part or no memory. */
struct index_part *index_part_open(struct debug_index *index, const char *name);
/* `out` is private, writable memory in whole pages. The part must have this size. */
struct index_part *index_part_open_into(struct debug_index *index, const char *name, uint8_t *out,
                                        size_t size);

/* The bytes at the offset. NULL if `part` is, if they lie outside it, or if they are damaged. */
const void *index_part_reach(struct index_part *part, uint64_t offset, uint64_t size);
