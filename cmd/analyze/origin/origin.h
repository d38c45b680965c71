/* When and where a crash happened. A core says neither, but the tools that collect cores record
 * them in and around the file. Nothing here is taken from the machine that does the analysis. */
#pragma once

#include "lib/inquest.h"
#include "report/json_value.h"

enum { MAX_RECORD_SIZE = 128 << 10 };

/* A core's own file, on a disk or in an archive. */
struct core_file {
    const char *path; /* NULL if it has none */
    int64_t modified; /* 0 if unknown */
    /* Copies an extended attribute, as fgetxattr() does. */
    ssize_t (*attribute)(const void *context, const char *name, char *value, size_t size);
    const void *context;
};

/* The small files in a core's folder. */
struct core_folder {
    /* The text of the file with this name, for the caller to free; or NULL. */
    char *(*read)(const void *context, const char *name);
    const void *context;
};

/* Adds what the file and its Apport fields say, and else the file's time. */
void origin_add_from_file(json_object *report, struct inquest_process *process,
                          const struct core_file *file);
/* Adds what the files beside the core say, which prevails. `name` is the core's, in the folder. */
void origin_add_from_folder(json_object *report, const char *name,
                            const struct core_folder *folder);
/* Could origin_add_from_folder() ask for a file of this name? */
bool origin_is_record_name(const char *name);

/* Both, for an open file or pipe. `path` may be NULL. */
void origin_add_from_disk(json_object *report, struct inquest_process *process, const char *path,
                          int fd);

/* For a live process, which crashes here and now. */
void origin_add_this_host(json_object *report);
