/* The tables of an index. Each holds what the usual code found in the DWARF when the index was
 * made, and fills the same structures that it would. False always means: work it out. */
#pragma once

#include "lib/dwarf/index/index_file.h"

#define SUMMARIES_PART "summaries"     /* for each unit, a unit_summary and its arrays */
#define UNITS_PART "units"             /* a summary_place for each, in order */
#define UNLISTED_PART "unlisted"       /* the ranges of all units, as struct range */
#define DEFINITIONS_PART "definitions" /* each definition_entry(), in order */

/* The arrays that follow a summary, in this order. */
enum summary_array {
    SUMMARY_FUNCTIONS, /* struct range, as are the next two */
    SUMMARY_ALL_FUNCTIONS,
    SUMMARY_SEQUENCES,
    SUMMARY_ROWS,            /* struct line_row */
    SUMMARY_LOOSE_ADDRESSES, /* uint64_t */
    SUMMARY_ARRAY_COUNT
};

struct unit_summary {
    uint64_t sizes[SUMMARY_ARRAY_COUNT]; /* in bytes */
    uint32_t has_codeless_function[2];   /* for each list of functions */
};

struct summary_place {
    uint64_t unit, summary;
};

/* Says that the unit at this offset may define a struct whose name has this hash. An offset has no
 * more bits than this, since larger sections are not indexed. */
enum { UNIT_OFFSET_BITS = 36 };

static inline uint64_t definition_entry(uint64_t name_hash, uint64_t unit)
{
    return name_hash << UNIT_OFFSET_BITS | unit;
}

struct unit_tables {
    struct index_part *summaries, *units, *unlisted, *definitions; /* any may be NULL */
};

struct unit;
struct debug_info;

/* `index` may be NULL. */
struct unit_tables unit_tables_open(struct debug_index *index);

bool unit_tables_fill_unlisted(struct debug_info *info);

/* Finds the summary of a unit whose line table has just been set up, and gives that table its rows.
 */
void unit_tables_attach(struct unit *unit, uint64_t offset);
bool unit_tables_fill_functions(struct unit *unit, size_t level);
bool unit_tables_fill_loose_addresses(struct unit *unit);

/* The units that may define one name. */
struct definers {
    const uint64_t *entries; /* NULL if the index cannot tell */
    size_t count;
};

struct definers unit_tables_definers(const struct unit_tables *tables, uint64_t name_hash);
bool definers_include(struct definers definers, uint64_t unit);
