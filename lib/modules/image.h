/* One build of a program or library: its files, and the tables that later stages make from them.
 * Addresses here are link-time ones, so every core that loaded the build can share it. */
#pragma once

#include "lib/modules/finder.h"

struct image {
    struct image *next;
    struct arena arena;
    struct finder *finder;
    const char *path; /* as the process knew it */
    const char *build_id;
    const struct elf_file *binary; /* NULL if only the debug file was found */
    const struct elf_file *debug;  /* may be the binary itself; see image_debug_file() */
    bool debug_sought;
    /* Of the search for its files; each process that uses the image repeats them. */
    struct warnings warnings;

    /* Made on first use, in the arena. */
    struct cfi_table *eh_frame, *debug_frame;
    struct symbol_table *symbols;
    struct debug_info *debug_info;
    struct name_cache *names;
};

/* The images of a session. */
struct image_store {
    struct image *first;
};

/* Takes over `binary`, which may be NULL. NULL when out of memory. */
struct image *image_store_get(struct image_store *store, struct finder *finder, const char *path,
                              const char *build_id, struct elf_file *binary);
void image_store_deinit(struct image_store *store);

struct image *image_create(struct finder *finder, const char *path, const char *build_id,
                           struct elf_file *binary);
void image_destroy(void *object);

/* The file with the DWARF or the full symbol table, sought on first use; NULL if there is none. */
const struct elf_file *image_debug_file(struct image *image);
/* The file that dwz moved shared DWARF to, or NULL. `wanted` is set if the debug file names one. */
const struct elf_file *image_supplement(struct image *image, const char **wanted);
/* Makes the image the owner of a file. NULL if the file is NULL, or when out of memory. */
const struct elf_file *image_keep(struct image *image, struct elf_file *file);
