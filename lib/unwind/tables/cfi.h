/* Call frame information: .eh_frame and .debug_frame. All addresses are link-time ones. */
#pragma once

#include "lib/base/range_index.h"
#include "lib/files/image.h"
#include "lib/unwind/row.h"

struct cfi_table {
    struct bytes bytes;
    uint64_t address;
    bool is_eh_frame;
    uint64_t code_start;
    /* The linker's sorted list from .eh_frame_hdr. Without one, or where it proves incomplete or
     * wrong, an index is made. */
    struct bytes sorted;
    uint64_t sorted_base;
    struct range_index index;
    bool sorted_is_whole, indexed, has_bad_version;
};

/* An FDE, with what it needs of its CIE. */
struct fde {
    uint64_t start, end;
    uint64_t code_alignment, return_column;
    int64_t data_alignment;
    uint8_t pointer_encoding;
    bool signal_frame;
    bool has_handlers; /* exceptions may land in the function */
    struct bytes initial_instructions, instructions;
};

/* These return INQUEST_STEP_FRAME when they have what was asked for. */
enum inquest_step cfi_find_fde(struct cfi_table *table, uint64_t address, struct fde *fde);
enum inquest_step cfi_run(const struct cfi_table *table, const struct fde *fde,
                          const struct arch *arch, uint64_t address, struct row *row);
enum inquest_step cfi_row(struct image *image, const struct arch *arch, uint64_t address,
                          struct row *row);

/* Every FDE: the values are offsets for cfi_read_fde(). */
const struct range_index *cfi_index(struct cfi_table *table);
enum inquest_step cfi_read_fde(const struct cfi_table *table, uint64_t offset, struct fde *fde);
/* Reads a pointer in a DW_EH_PE_ encoding from within the table. */
uint64_t cfi_read_pointer(const struct cfi_table *table, struct bytes *bytes, unsigned encoding);

/* Made on first use; empty if the image has no such section. NULL when out of memory. */
struct cfi_table *cfi_eh_frame(struct image *image);
struct cfi_table *cfi_debug_frame(struct image *image);
