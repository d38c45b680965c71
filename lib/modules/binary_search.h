/* Looks for the binary of a module, under every name that the core has for it. */
#pragma once

#include "lib/modules/match.h"

struct binary_search {
    struct module_map *map;
    struct module *module;
    struct match match;       /* of the file that was found */
    struct warnings refusals; /* each file that was turned down, and why */
    struct table refused;     /* objections by inode, as several names may lead to one file */
    const char *newer_path;   /* the first file that fits, but was written after the core */
    bool found_other_build, found_unreadable;
};

/* The caller destroys the file. NULL if none fits. */
struct elf_file *binary_search_run(struct binary_search *search);
/* A shorter search, which fetches nothing and warns of nothing. */
struct elf_file *binary_search_quietly(struct binary_search *search);
/* After a search that failed, names each file that was turned down. If there was none, and the
 * binary `is_needed`, says that it was not found. */
void binary_search_warn(const struct binary_search *search, bool is_needed);
void binary_search_deinit(struct binary_search *search);
