/* The places where binaries and debug files may be. The caller decides what is a match. */
#pragma once

#include "lib/base/path.h"
#include "lib/elf/elf_file.h"
#include "lib/files/pinned_files.h"
#include "lib/files/root.h"

struct finder {
    struct arena arena;
    struct inquest_options options;
    struct root host, sysroot;
    struct root *search;
    size_t search_count;
    struct search_index *index;
    struct pinned_files pinned; /* they hide the host's files of the same paths */
    ARRAY(struct inquest_packed_file) packed;
    bool are_packed_sorted;
    int index_folder;                                  /* -1 for the cache's folder */
    void (*trace)(void *context, const char *message); /* may be NULL */
    struct inflation_watcher inflation_watcher;
};

struct file_query {
    struct finder *finder;
    const char *build_id; /* may be NULL */
    const char *path;     /* its last part is looked for in the search folders; may be NULL */
    bool (*accept)(struct file_query *query, const struct elf_file *file);
    void *context;
    struct warnings *warnings;

    /* The caller destroys this file. Once it is set, the query_ functions do nothing. */
    struct elf_file *found;

    uint64_t offset_in_archive; /* where in a file to look first, if not at its start */
    struct warnings *refusals;  /* if not NULL, it is told of files that are not ELF */
    bool found_unreadable; /* `warnings` has named a file that is there, but could not be read */

    /* The trace names what is sought as "ROLE of OWNER". A query with no role is not traced. */
    const char *role, *owner;
    const char *objection; /* see query_refuse() */
};

bool finder_init(struct finder *finder, const struct inquest_options *options,
                 struct inquest_error *error);
void finder_deinit(struct finder *finder);

/* Tells a supervisor which file to blame for a crash or hang from now on; NULL for none. */
void finder_blame(const struct finder *finder, const struct elf_file *file);

/* Adds a line to the trace of where files are sought, if the application asked for one. */
void finder_trace(const struct finder *finder, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* The same, for what came of looking in one place. */
void query_trace(const struct file_query *query, const char *place, const char *outcome);

void query_path(struct file_query *query, const struct root *root, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* Tries a path relative to the folder of a file that was found before. */
void query_beside(struct file_query *query, const struct elf_file *neighbour, const char *path);
void query_packed_file(struct file_query *query, const struct inquest_packed_file *packed);
/* Tries the sysroot's build-id tree, then the packed files and the search folders. `suffix` is
 * ".debug" or "". */
void query_folders(struct file_query *query, const char *suffix);
/* Asks the application, which may ask a debuginfod server. */
void query_fetch(struct file_query *query, enum inquest_artifact artifact);

/* For `accept`. Returns false, and notes why, in words to follow "it": "has no code". */
bool query_refuse(struct file_query *query, const char *objection);
bool query_accept_build_id(struct file_query *query, const struct elf_file *file);
