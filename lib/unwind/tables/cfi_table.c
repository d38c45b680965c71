/* Finds an image's CFI, and the FDE for an address in it. */
#include "lib/base/bisect.h"
#include "lib/elf/inflation.h"
#include "lib/unwind/tables/cfi.h"

#include <dwarf.h>

enum { SORTED_ENTRY_SIZE = 8 };

static void table_release(void *table)
{
    range_index_deinit(&((struct cfi_table *)table)->index);
}

static struct cfi_table *table_create(struct image *image, const struct elf_file *file,
                                      const char *section)
{
    struct cfi_table *table = ARENA_NEW(&image->arena, struct cfi_table);

    if (!table || !arena_defer(&image->arena, table_release, table))
        return NULL;
    table->bytes = section_contents(file, section, &image->arena);
    table->code_start = file ? file->code_start : 0;
    return table;
}

/* The header needs no section table, so it serves stripped files and copies of memory too. */
static void read_eh_frame_header(struct cfi_table *table, const struct elf_file *file)
{
    const struct elf_segment *segment = elf_layout_find(&file->layout, PT_GNU_EH_FRAME);

    if (!segment)
        return;
    struct cfi_table header = {elf_file_bytes_at(file, segment->address), segment->address};
    struct bytes fields = header.bytes;
    unsigned version = bytes_u8(&fields), address_encoding = bytes_u8(&fields);
    unsigned count_encoding = bytes_u8(&fields), list_encoding = bytes_u8(&fields);
    uint64_t address = cfi_read_pointer(&header, &fields, address_encoding);
    if (version != 1 || fields.failed)
        return;
    if (!bytes_left(&table->bytes)) {
        table->bytes = elf_file_bytes_at(file, address);
        table->address = address;
    }
    uint64_t count = cfi_read_pointer(&header, &fields, count_encoding);
    if (list_encoding == (DW_EH_PE_datarel | DW_EH_PE_sdata4) && count <= UINT32_MAX) {
        table->sorted = bytes_take(&fields, count * SORTED_ENTRY_SIZE);
        table->sorted_base = segment->address;
    }
}

struct cfi_table *cfi_eh_frame(struct image *image)
{
    if (!image->eh_frame && (image->eh_frame = table_create(image, image->binary, ".eh_frame"))) {
        const struct elf_section *section = elf_file_section(image->binary, ".eh_frame");
        image->eh_frame->is_eh_frame = true;
        image->eh_frame->address = section ? section->address : 0;
        if (image->binary)
            read_eh_frame_header(image->eh_frame, image->binary);
    }
    return image->eh_frame;
}

static const struct elf_file *debug_frame_file(struct image *image)
{
    return elf_file_section(image->binary, ".debug_frame") ? image->binary
                                                           : image_debug_file(image);
}

struct cfi_table *cfi_debug_frame(struct image *image)
{
    if (!image->debug_frame)
        image->debug_frame = table_create(image, debug_frame_file(image), ".debug_frame");
    return image->debug_frame;
}

static uint64_t sorted_field(const struct cfi_table *table, size_t entry, size_t field)
{
    struct bytes bytes = bytes_from(table->sorted, entry * SORTED_ENTRY_SIZE + field * 4);
    return (table->sorted_base + (uint64_t)bytes_signed(&bytes, 4)) & word_mask(bytes.format);
}

static size_t sorted_count(const struct cfi_table *table)
{
    return bytes_left(&table->sorted) / SORTED_ENTRY_SIZE;
}

static enum inquest_step read_sorted(const struct cfi_table *table, size_t entry, struct fde *fde)
{
    return cfi_read_fde(table, sorted_field(table, entry, 1) - table->address, fde);
}

/* Far cheaper than an index, since it reads only the length and the kind of each entry. */
static size_t count_fdes(const struct cfi_table *table)
{
    struct bytes rest = table->bytes;
    size_t count = 0;

    for (uint64_t length; (length = bytes_u32(&rest));) {
        struct bytes entry =
            bytes_take(&rest, length == UINT32_MAX ? bytes_unsigned(&rest, 8) : length);
        count += bytes_u32(&entry) != 0;
    }
    return count;
}

static bool sorted_is_whole(const struct cfi_table *table)
{
    for (size_t i = 1; i < sorted_count(table); i++)
        if (sorted_field(table, i - 1, 0) > sorted_field(table, i, 0))
            return false;
    return count_fdes(table) <= sorted_count(table);
}

/* Is there really no FDE between the entries before `next` and from it on? */
static bool sorted_gap_is_real(struct cfi_table *table, size_t next)
{
    struct fde fde;

    for (size_t i = next - (next > 0); i <= next && i < sorted_count(table); i++)
        if (read_sorted(table, i, &fde) <= 0 || fde.start != sorted_field(table, i, 0))
            return false;
    return table->sorted_is_whole || (table->sorted_is_whole = sorted_is_whole(table));
}

enum inquest_step cfi_find_fde(struct cfi_table *table, uint64_t address, struct fde *fde)
{
    if (sorted_count(table)) {
        size_t next = COUNT_LEADING(sorted_count(table), i, sorted_field(table, i, 0) <= address);
        if (next && read_sorted(table, next - 1, fde) > 0 && address >= fde->start &&
            address < fde->end)
            return INQUEST_STEP_FRAME;
        if (sorted_gap_is_real(table, next))
            return INQUEST_STEP_NO_UNWIND_INFO;
    }
    const struct range *range = range_index_find(cfi_index(table), address);
    if (!range)
        return table->has_bad_version ? INQUEST_STEP_BAD_VERSION : INQUEST_STEP_NO_UNWIND_INFO;
    return cfi_read_fde(table, range->value, fde);
}

static enum inquest_step table_row(struct cfi_table *table, const struct arch *arch,
                                   uint64_t address, struct row *row)
{
    struct fde fde;
    enum inquest_step result =
        table ? cfi_find_fde(table, address, &fde) : INQUEST_STEP_NO_UNWIND_INFO;

    return result > 0 ? cfi_run(table, &fde, arch, address, row) : result;
}

enum inquest_step cfi_row(struct image *image, const struct arch *arch, uint64_t address,
                          struct row *row)
{
    finder_blame(image->finder, image->binary);
    enum inquest_step result = table_row(cfi_eh_frame(image), arch, address, row);
    if (result <= 0) {
        finder_blame(image->finder, debug_frame_file(image));
        enum inquest_step second = table_row(cfi_debug_frame(image), arch, address, row);
        result = second == INQUEST_STEP_NO_UNWIND_INFO ? result : second;
    }
    finder_blame(image->finder, NULL);
    return result;
}
