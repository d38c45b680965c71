/* The layout of an index, in this host's byte order:
 *
 *   block 0       struct index_header
 *   blocks 1...   the parts, each starting a block and padded with zeros
 *   then          a checksum for each block
 *
 * A part is an inflated section, under that section's name, or one of the tables of unit_tables.h.
 */
#pragma once

#include "lib/dwarf/index/index_file.h"

/* Any change to the library voids an index, through the header's checksum. So this never has to be
 * raised for safety's sake. */
enum { INDEX_VERSION = 1 };
enum { MAX_INDEX_PARTS = 24 };

struct index_header {
    uint64_t version;
    uint64_t is_finished;    /* until then, only its maker reads it */
    struct file_stamp stamp; /* of the debug file */
    uint64_t build;          /* see index_build_hash() */
    uint64_t block_count;    /* which is also the block at which the checksums start */
    struct index_entry {
        char name[24];
        uint64_t first_block, size;
    } parts[MAX_INDEX_PARTS];
    uint64_t checksum; /* of the above */
};

uint64_t index_header_checksum(const struct index_header *header);

/* Two builds can have one stamp: a download's lacks its time of change, and a reproducible disk
 * image gives all files the same times. */
uint64_t index_build_hash(const struct elf_file *file);

/* A block fails in any other place, and in the index of any other file. */
uint64_t index_block_checksum(const struct file_stamp *stamp, uint64_t number,
                              const uint8_t block[INDEX_BLOCK_SIZE]);
