/* Adds binaries and debug files to the folder that stored_files.h describes, within a quota. Any
 * thread may call these. */
#pragma once

#include "cmd/collector/names/stored_files.h"

#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>

struct store {
    char *path;
    int folder;
    uint64_t limit;            /* in bytes */
    char *const *parser_argv;  /* for struct parser */
    pthread_mutex_t lock;      /* held while a file is parsed or put in place */
    _Atomic uint64_t arriving; /* the bytes of the files that are on their way in */
    atomic_uint version;       /* counts up when a file has come or gone */
};

/* Sets the path and the folder, and removes what a killed collector left half written. */
bool store_open(struct store *store, const char *data_folder, struct inquest_error *error);
void store_close(struct store *store);

/* A file on its way in. */
struct incoming_file {
    struct store *store; /* NULL in a zeroed one */
    uint64_t size, written;
    int fd;
    char path[PATH_MAX];
};

/* The error is INQUEST_ERROR_LIMIT if the file can never fit. */
bool incoming_file_begin(struct incoming_file *incoming, struct store *store, uint64_t size,
                         struct inquest_error *error);
/* Sets errno on failure. */
bool incoming_file_write(struct incoming_file *incoming, const void *data, size_t size);
/* Once its bytes have been written: checks that it is of this build, and keeps it if it holds
 * something that the build's other files do not. Those that it makes needless go, and then those
 * that have been unused for longest. The error is INQUEST_ERROR_DAMAGED if the file is to blame. */
bool incoming_file_finish(struct incoming_file *incoming, const char *id, bool *is_kept,
                          struct inquest_error *error);
void incoming_file_deinit(struct incoming_file *incoming);

/* Notes which dwz file a build needs, before the file that needs it is added. */
void store_link_supplement(const struct store *store, const struct build_file *file);
/* Puts a build's files last in the queue for deletion. */
void store_mark_used(const struct store *store, const char *id);
