/* An image's DWARF, opened one compilation unit at a time. */
#pragma once

#include "lib/base/table.h"
#include "lib/dwarf/die.h"
#include "lib/dwarf/index/unit_tables.h"
#include "lib/dwarf/line_table.h"
#include "lib/files/image.h"

struct debug_info {
    struct image *image;
    struct dwarf_data data, supplement;
    struct debug_index *index, *supplement_index; /* either may be NULL */
    struct unit_tables tables;
    enum { INFO_UNUSABLE, INFO_LISTED, INFO_OPEN } stage;
    /* Units by address: those in .debug_aranges, and all of them. */
    struct range_index listed, unlisted;
    bool unlisted_indexed;
    bool is_lazy;          /* compressed sections may be inflated in part */
    struct table units;    /* by the offset of their header */
    struct table outlines; /* by the address of their DIE */
    struct dwarf_package *package;

    /* Only values need the rest. Each is made on first use. */
    struct location_lists {
        struct bytes bytes;
        struct lazy_section *lazy;         /* NULL if all of it is there */
    } location_lists[2];                   /* DWARF 4's and DWARF 5's */
    struct table type_names, type_facts;   /* by type_key() */
    struct table split_files, split_types; /* by their Dwarf handle, and by signature */
    struct table definitions;              /* of structs, by the hash of their name */
    struct table indexed_units;            /* those whose structs are among `definitions` */
    unsigned definition_searches, home_searches;
};

static inline const char *location_lists_name(bool is_dwarf_5)
{
    return is_dwarf_5 ? ".debug_loclists" : ".debug_loc";
}

static inline struct byte_format debug_info_format(const struct debug_info *info)
{
    return info->data.image.format;
}

struct folded_stub {
    const char *symbol;
    const void *target; /* the DIE of the function that it jumps to */
};

struct unit {
    struct debug_info *info;
    Dwarf_Die root;                     /* of the split unit, if there is one */
    const struct unit_summary *summary; /* from the index; may be NULL */
    struct line_table lines;
    /* Functions by address: those outside other functions and types, and if need be, all. */
    struct range_index functions[2];
    size_t index_count;
    /* gcc has folded some of its functions; those that are now a jump to another are listed on
     * first use. */
    bool has_codeless_function, are_stubs_listed;
    ARRAY(struct folded_stub) stubs;
    ARRAY(uint64_t) loose_addresses; /* see unit_list_loose_addresses() */

    struct dwarf_data split;
    const struct elf_file *file;          /* that holds its DIEs */
    uint64_t base_address;                /* for a split unit's range lists */
    struct location_lists location_lists; /* a split unit's own, read on first use */
    const char *lacking;                  /* the path of a .dwo file that was not found */
};

/* Does what is read from it depend on a file of split DWARF? `unit` may be NULL. */
static inline bool unit_needs_other_file(const struct unit *unit)
{
    return unit && (unit->lacking || unit->file != unit->info->image->debug);
}

/* If so, what was read before the damage showed is suspect too. */
static inline bool debug_info_proved_unusable(const struct image *image)
{
    return image->debug_info && image->debug_info->stage == INFO_UNUSABLE;
}

/* Starts inflating the address's unit on other threads. False if nothing needs inflating. */
bool debug_info_expect(struct image *image, uint64_t address);

/* NULL if the image has no usable DWARF, or no unit holds the address. */
struct unit *debug_info_unit(struct image *image, uint64_t address);

struct holder_search {
    uint64_t address;
    struct range_search ranges; /* zeroed at first */
};

/* Yields each unit that claims an address for which debug_info_unit() has found one, then NULL. */
struct unit *debug_info_next_holder(struct debug_info *info, struct holder_search *search);

/* Yields every unit, from an `offset` of 0, then NULL. */
struct unit *debug_info_next_unit(struct debug_info *info, uint64_t *offset);
/* NULL if the DIE is in another file, such as a .dwo or a dwz file. */
struct unit *debug_info_unit_of_die(struct debug_info *info, Dwarf_Die die);

/* As dwarf_data_reach_die() and dwarf_data_reach_heads(). If that shows damage, the DWARF is
 * discarded. */
bool debug_info_reach(struct debug_info *info, uint64_t offset);
bool debug_info_reach_heads(struct debug_info *info, uint64_t offset);

/* For making an index: opens the DWARF through this one. NULL if it is unusable. */
struct debug_info *debug_info_open_indexed(struct image *image, struct debug_index *index);

/* Is one of the image's files worth an index, and without a sound one? */
bool debug_info_lacks_index(struct image *image, const struct elf_file *file);
