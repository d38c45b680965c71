#include "lib/dwarf/index/make_index.h"

#include "lib/base/io.h"
#include "lib/dwarf/index/index_writer.h"
#include "lib/dwarf/scopes.h"
#include "lib/dwarf/type_definition.h"
#include "lib/dwarf/unit_ranges.h"

#include <fcntl.h>

/* What is learnt of a unit stays until its image goes, so a new image is taken for each so much. */
enum { BATCH_SIZE = 8 << 20 };

struct maker {
    int debug_file;
    struct finder finder;
    struct index_writer writer;
    struct debug_info *info;
    uint64_t unit, next_unit; /* offsets */
    ARRAY(struct summary_place) places;
    ARRAY(uint64_t) definitions;
};

static void add_piece(void *writer, const uint8_t *piece, size_t size)
{
    index_writer_add(writer, piece, size);
}

/* The section's own checksum is verified on the way, so that no reader of the index need do that.
 */
static void add_section(struct index_writer *writer, const struct elf_file *file,
                        const struct elf_section *section)
{
    CLEANUP(arena_deinit) struct arena arena = {0};

    if (!section || !section->compression || writer->has_failed)
        return;
    uint8_t *window = arena_reserve(&arena, INFLATION_WINDOW_SIZE);
    struct inflation *inflation = window && !section_is_too_large(section)
                                      ? inflation_create(file, section, window, &arena)
                                      : NULL;
    if (inflation) {
        index_writer_start_part(writer, section->name);
        inflation->take = add_piece;
        inflation->context = writer;
    }
    bool is_sound = inflation && inflation_reach(inflation, SIZE_MAX);
    writer->has_failed |= !is_sound;
}

static bool add_sections(struct index_writer *writer, const struct elf_file *file)
{
    for (enum dwarf_section which = 0; which < DWARF_SECTION_COUNT; which++)
        add_section(writer, file, dwarf_section_of(file, which, ""));
    for (int is_dwarf_5 = 0; is_dwarf_5 < 2; is_dwarf_5++)
        add_section(writer, file, elf_file_section(file, location_lists_name(is_dwarf_5)));
    return index_writer_seal(writer, false);
}

#define CONTENTS(array)                                      \
    {                                                        \
        (array).items, (array).count * sizeof *(array).items \
    }

struct contents {
    const void *data;
    size_t size;
};

/* Only an address that is in no function at all can be a stub's. */
static void drop_held_addresses(struct unit *unit)
{
    size_t count = 0;

    ARRAY_FOR_EACH (address, &unit->loose_addresses)
        if (!range_index_find(&unit->functions[1], *address))
            unit->loose_addresses.items[count++] = *address;
    unit->loose_addresses.count = count;
}

static void add_summary(struct maker *maker, struct unit *unit)
{
    struct unit_summary summary = {0};
    size_t file_count = unit->lines.files.count;

    for (size_t level = 0; level < LENGTH(unit->functions); level++) {
        unit_index_functions(unit, level);
        summary.has_codeless_function[level] = unit->has_codeless_function;
    }
    unit_list_loose_addresses(unit);
    drop_held_addresses(unit);
    /* A line program that defines files has to be run. */
    if (unit->lines.files.count != file_count)
        return;
    const struct contents arrays[SUMMARY_ARRAY_COUNT] = {
        CONTENTS(unit->functions[0].ranges), CONTENTS(unit->functions[1].ranges),
        CONTENTS(unit->lines.sequences.ranges), CONTENTS(unit->lines.rows),
        CONTENTS(unit->loose_addresses)};
    for (size_t i = 0; i < SUMMARY_ARRAY_COUNT; i++)
        summary.sizes[i] = arrays[i].size;
    ARRAY_PUSH(&maker->places, (struct summary_place){maker->unit, maker->writer.part->size});
    index_writer_add(&maker->writer, &summary, sizeof summary);
    for (size_t i = 0; i < SUMMARY_ARRAY_COUNT; i++)
        index_writer_add(&maker->writer, arrays[i].data, arrays[i].size);
}

static void add_definition(void *context, Dwarf_Die *die, uint64_t name_hash)
{
    struct maker *maker = context;

    (void)die;
    ARRAY_PUSH(&maker->definitions, definition_entry(name_hash, maker->unit));
}

static int compare_numbers(const void *left, const void *right)
{
    return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

static void add_table(struct maker *maker, const char *name, struct contents contents)
{
    index_writer_start_part(&maker->writer, name);
    index_writer_add(&maker->writer, contents.data, contents.size);
}

static void add_last_tables(struct maker *maker)
{
    struct image *image = maker->info->image;
    const char *path;

    add_table(maker, UNITS_PART, (struct contents)CONTENTS(maker->places));
    debug_info_index_unlisted_units(maker->info);
    add_table(maker, UNLISTED_PART, (struct contents)CONTENTS(maker->info->unlisted.ranges));
    /* Some names of types are then in the other file. */
    if (supplement_link(image->debug, &image->arena, &path))
        return;
    ARRAY_SORT(&maker->definitions, compare_numbers);
    add_table(maker, DEFINITIONS_PART, (struct contents)CONTENTS(maker->definitions));
}

static uint64_t info_size(const struct elf_file *file)
{
    return elf_file_section(file, ".debug_info")->size;
}

static void add_units(void *context)
{
    struct maker *maker = context;
    uint64_t end = maker->next_unit + BATCH_SIZE;

    for (struct unit *unit; maker->next_unit < end && !maker->writer.has_failed &&
                            (unit = debug_info_next_unit(maker->info, &maker->next_unit));) {
        maker->writer.has_failed = unit_needs_other_file(unit);
        maker->unit = dwarf_dieoffset(&unit->root) - dwarf_cuoffset(&unit->root);
        if (dwarf_tag(&unit->root) == DW_TAG_compile_unit)
            add_summary(maker, unit);
        unit_visit_definitions(maker->info, &unit->root, add_definition, maker);
    }
    if (maker->next_unit >= info_size(maker->info->image->debug))
        add_last_tables(maker);
}

/* Reads the DWARF from the sections that the index has so far. */
static bool add_batch(struct maker *maker)
{
    struct elf_file *file = elf_file_open(fcntl(maker->debug_file, F_DUPFD_CLOEXEC, 0));
    struct image *image = file ? image_create(&maker->finder, "", NULL, file) : NULL;

    if (!image)
        return false;
    file->shown_path = "";
    image->supplement_sought = true;
    struct debug_index *index = debug_index_open_unfinished(
        fcntl(maker->writer.fd, F_DUPFD_CLOEXEC, 0), &file->stamp, &image->arena);
    bool is_done = index && (maker->info = debug_info_open_indexed(image, index)) &&
                   dwarf_try(add_units, maker) && !image->names_impaired;
    image_destroy(image);
    return is_done && !maker->writer.has_failed;
}

static bool make(struct maker *maker, const struct elf_file *file)
{
    uint64_t least_size = 0;

    for (size_t i = 0; i < file->section_count; i++)
        least_size += file->sections[i].compression ? file->sections[i].size : 0;
    if (info_size(file) >> UNIT_OFFSET_BITS || !is_within_file_limit(least_size) ||
        !add_sections(&maker->writer, file))
        return false;
    index_writer_start_part(&maker->writer, SUMMARIES_PART);
    while (maker->next_unit < info_size(file))
        if (!add_batch(maker))
            return false;
    return !shortage_check() && index_writer_seal(&maker->writer, true);
}

bool debug_index_make(int debug_file, int out)
{
    bool is_out_of_memory = false;
    WATCH_FOR_SHORTAGE(&is_out_of_memory);
    struct maker maker = {debug_file};
    struct inquest_error ignored;
    bool is_ready = finder_init(&maker.finder, &(struct inquest_options){0}, &ignored);
    const struct elf_file *file =
        elf_file_keep(elf_file_open(fcntl(debug_file, F_DUPFD_CLOEXEC, 0)), &maker.finder.arena);
    bool is_made = is_ready && file_is_worth_indexing(file);

    if (is_made) {
        index_writer_init(&maker.writer, out, file);
        is_made = make(&maker, file);
    }
    index_writer_deinit(&maker.writer);
    free(maker.places.items);
    free(maker.definitions.items);
    finder_deinit(&maker.finder);
    return is_made;
}
