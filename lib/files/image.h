/* One build of a program or library: its files, and the tables that later stages make from them.
 * Addresses here are link-time ones, so every core that loaded the build can share it. */
#pragma once

#include "lib/base/memo.h"
#include "lib/files/finder.h"

struct image {
    struct image *next;       /* in its image_set */
    struct image *next_alike; /* the next there whose path has the same hash */
    struct arena arena;
    struct finder *finder;
    const char *path; /* as the process knew it */
    const char *build_id;
    const struct elf_file *binary; /* NULL if only the debug file was found */
    const struct elf_file *debug;  /* may be the binary itself; see image_debug_file() */
    const struct elf_file *supplement;
    bool debug_sought, supplement_sought, binary_fetch_tried;
    /* From the search for its files. Each process that uses the image repeats them. */
    struct warnings warnings;

    /* Made on first use, in the arena. */
    struct cfi_table *eh_frame, *debug_frame;
    struct symbol_table *symbols;
    const struct go_module *go;
    const char *go_source_root;
    struct debug_info *debug_info;
    struct name_cache *name_cache;
    struct table namings;    /* by address */
    struct table references; /* what is known of its calls, by a hash of the question */
    struct memo memo;        /* other answers that depend on its files alone */
    bool names_opened;
    bool are_indexes_checked;
    /* Damage or a lack of memory has cost some names, so none of them may be cached. */
    bool names_impaired;
};

/* The images of a session. */
struct image_set {
    struct image *first;
    struct table by_path;
};

/* The first of a chain, through `next_alike`, that has all the images with this path. */
struct image *image_set_candidates(const struct image_set *set, const char *path);

/* Takes over `binary`, which may be NULL. NULL when out of memory. */
struct image *image_set_get(struct image_set *set, struct finder *finder, const char *path,
                            const char *build_id, struct elf_file *binary);
void image_set_deinit(struct image_set *set);

struct image *image_create(struct finder *finder, const char *path, const char *build_id,
                           struct elf_file *binary);
void image_destroy(void *object);

/* The file with the DWARF or the full symbol table, sought on first use; NULL if there is none. */
const struct elf_file *image_debug_file(struct image *image);
/* Does the binary's own checksum vouch for every byte of that file? This reads them all. */
bool image_debug_file_is_intact(struct image *image);
/* The file that dwz moved shared DWARF to, sought on first use; or NULL. */
const struct elf_file *image_supplement(struct image *image);
/* The build-id and path of that file, as a debug file gives them. NULL if it needs none. */
const char *supplement_link(const struct elf_file *file, struct arena *arena, const char **path);
/* What a DWARF 5 supplement has in place of a build-id. NULL for any other file. */
const char *supplement_checksum(const struct elf_file *file, struct arena *arena);
/* Its ELF symbols, read on first use. NULL when out of memory. */
struct symbol_table *image_symbols(struct image *image);
/* Its Go tables, read on first use. Never NULL, but empty for most images. */
const struct go_module *image_go_tables(struct image *image);
