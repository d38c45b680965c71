/* Binaries and debug files that were taken out of archives. They are all in one temporary file
 * with no name, so nothing is left behind. Each process that has its descriptor may add to it. */
#pragma once

#include "lib/base/error.h"
#include "lib/base/table.h"

#include <time.h>

struct stored_binary {
    struct inquest_packed_file file;
    uint64_t archive; /* the number of the one that it came from */
    size_t number;    /* in the store, from 1 */
};

/* A zeroed one is empty, and has no file. */
struct binary_store {
    bool has_file;
    int fd;
    uint64_t end; /* as far as this process has listed it */
    struct arena arena;
    ARRAY(const struct stored_binary *) binaries;
    struct table latest; /* by what binary_store_latest() is asked, and by contents */
};

/* False if no temporary file can be made. */
bool binary_store_create(struct binary_store *store);
void binary_store_deinit(struct binary_store *store);

/* Copies the ELF file `fd`, unless the store has its bytes. `path` ends with its name. False if
 * there is no room. */
bool binary_store_add(struct binary_store *store, uint64_t archive, const char *path, int fd,
                      time_t modified, struct inquest_error *error);

/* Lists what has been added since the last call. */
void binary_store_refresh(struct binary_store *store);

#define ANY_BINARY "*"
/* Files that only parsing can tie to a module: those with no build-id, and those that hold part of
 * another's DWARF. */
#define UNTIED_BINARY "?"
/* The number of an archive's latest file with a build-id, or of one of those two kinds; or 0. */
size_t binary_store_latest(const struct binary_store *store, uint64_t archive, const char *which);

/* Gives the session an archive's files whose numbers are above `after`. */
bool binary_store_offer(const struct binary_store *store, uint64_t archive, size_t after,
                        struct inquest_session *session);
