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

/* Adds what the file and its Apport fields say, and else the file's time. */
void origin_add_from_file(json_object *report, struct inquest_process *process,
                          const struct core_file *file);
/* Adds what the files beside the core say, which prevails. `records` has their texts by path. The
 * core's name starts at `name_offset` in its own path. */
void origin_add_from_records(json_object *report, const char *path, size_t name_offset,
                             json_object *records);
/* Could a file of this name be one of those? */
bool origin_is_record_name(const char *name);

/* Both, for an open file or pipe. `path` may be NULL. */
void origin_add_from_disk(json_object *report, struct inquest_process *process, const char *path,
                          int fd);

/* Changes when the files beside a core on a disk say something else of it. */
uint64_t origin_records_digest(const char *path);

/* For a live process, which crashes here and now. */
void origin_add_this_host(json_object *report);
