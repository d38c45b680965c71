/* Hands libdw an ELF image in memory, made of sections that we have found and decompressed. Given a
 * real file, libdw would inflate all of it, and open other files by the paths inside. */
#pragma once

#include "lib/dwarf/abbreviations.h"
#include "lib/dwarf/lazy_section.h"
#include "lib/dwarf/unit_length.h"

#include <elfutils/libdw.h>

enum dwarf_section {
    DWARF_INFO,
    DWARF_ABBREV,
    DWARF_STR,
    DWARF_STR_OFFSETS,
    DWARF_LINE_STR,
    DWARF_ADDR,
    DWARF_RANGES,
    DWARF_RNGLISTS,
    DWARF_LINE,
    DWARF_ARANGES,
    DWARF_TYPES,
    DWARF_SECTION_COUNT,
};

/* A compressed section, or plain bytes, or neither. */
struct dwarf_part {
    const struct elf_section *compressed;
    struct bytes bytes;
    const struct elf_file *file; /* where either lies; its plain bytes are mapped, not copied */
    uint8_t lead;                /* zeros to put first */
    struct debug_index *index;   /* of the compressed section's file; may be NULL */
};

struct dwarf_data {
    Dwarf *handle; /* NULL if libdw finds nothing in it */
    struct bytes sections[DWARF_SECTION_COUNT];
    struct lazy_section *lazy[DWARF_SECTION_COUNT]; /* of those that are compressed */
    struct bytes image;
    bool by_unit;
    struct abbreviations_reached abbreviations;
};

/* `suffix` is "" or ".dwo". */
const struct elf_section *dwarf_section_of(const struct elf_file *file, enum dwarf_section which,
                                           const char *suffix);
struct dwarf_part dwarf_part_of(const struct elf_file *file, const struct elf_section *section);

/* Makes the image, with compressed sections left blank. Here and below, false means that a section
 * is damaged or too large, or no memory. */
bool dwarf_data_init(struct dwarf_data *data, const struct dwarf_part parts[DWARF_SECTION_COUNT],
                     struct byte_format format, struct arena *arena);
/* `index` may be NULL. With `by_unit`, .debug_info and .debug_line are left to the functions below
 * that reach a unit. */
bool dwarf_data_init_from_file(struct dwarf_data *data, const struct elf_file *file,
                               struct debug_index *index, bool by_unit, struct arena *arena);

/* Starts inflating, on other threads, what the unit at this offset in .debug_info will need. */
void dwarf_data_expect(struct dwarf_data *data, uint64_t offset);

/* Inflates the sections, and gives them to libdw. If `lazily`, those that are read by unit are not
 * inflated to their end, and so their checksums may never be verified; threads may then be at work
 * until a unit is reached. */
bool dwarf_data_open(struct dwarf_data *data, bool lazily, struct arena *arena);

/* libdw must not be led to a DIE before this has been called for it. When it returns, no other
 * thread is at work. */
bool dwarf_data_reach_die(struct dwarf_data *data, uint64_t offset);
/* The same, but only for the head of each unit up to there: enough for libdw to list them. */
bool dwarf_data_reach_heads(struct dwarf_data *data, uint64_t offset);
bool dwarf_data_reach_lines(struct dwarf_data *data, uint64_t offset);
bool dwarf_data_reach_section(struct dwarf_data *data, enum dwarf_section which);
/* Call it before reading a string. It does nothing for one that lies outside .debug_str. */
bool dwarf_data_reach_string(const struct dwarf_data *data, const void *text);

/* All use of libdw goes through this. False if libdw ran out of memory, and the work was left half
 * done. */
bool dwarf_try(void (*work)(void *context), void *context);
