/* Hands libdw an ELF image in memory, made of sections that we have found and decompressed. Given a
 * real file, libdw would inflate all of it, and open other files by the paths inside. */
#pragma once

#include "lib/modules/elf_file.h"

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
    DWARF_SECTION_COUNT,
};

/* A compressed section, or plain bytes, or neither. */
struct dwarf_part {
    const struct elf_section *compressed;
    struct bytes bytes;
    const struct elf_file *file; /* if the bytes lie in it, they are mapped rather than copied */
    uint8_t lead;                /* zeros to put first */
};

struct dwarf_data {
    Dwarf *handle; /* NULL if libdw finds nothing in it */
    struct bytes sections[DWARF_SECTION_COUNT];
};

/* `suffix` is "" or ".dwo". */
const struct elf_section *dwarf_section_of(const struct elf_file *file, enum dwarf_section which,
                                           const char *suffix);
struct dwarf_part dwarf_part_of(const struct elf_file *file, const struct elf_section *section);

/* False if a section is damaged, or when out of memory. */
bool dwarf_data_build(struct dwarf_data *data, const struct dwarf_part parts[DWARF_SECTION_COUNT],
                      struct byte_format format, struct arena *arena);
bool dwarf_data_from_file(struct dwarf_data *data, const struct elf_file *file,
                          struct arena *arena);

/* Takes one length-prefixed unit from a section. */
struct bytes dwarf_take_unit(struct bytes *section, size_t *offset_size);
