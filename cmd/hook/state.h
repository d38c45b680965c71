/* The hook's folder, which `watch` and any number of `handle`s share:
 *
 *   state.json   {"version", "journals": {NAME: position}, "storms", "reserved", "sealed"}
 *   held/        one report for each count that is not published yet; see storm.h
 *   reports/, cores/, store-version   see store.h
 *   indexes/     see indexes.h
 *   spool/       what waits for the collector
 *
 * A position and the counts up to it are saved in one write, so no crash is counted twice. */
#pragma once

#include "lib/inquest.h"
#include "report/json_value.h"

#include <limits.h>

#define SYSTEM_STATE_FOLDER "/var/lib/inquest"

enum { STATE_VERSION = 1 };

struct state {
    const char *folder;
    int lock;
    json_object *document;
};

#define STATE_INIT ((struct state){.lock = -1})

/* Waits for the folder's lock, and holds it until state_deinit(). */
bool state_load(struct state *state, const char *folder, struct inquest_error *error);
bool state_save(const struct state *state, struct inquest_error *error);
void state_deinit(struct state *state);

struct state_path {
    char text[PATH_MAX];
};

struct state_path state_path(const char *folder, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Writes a private file, whole or not at all. */
bool state_write(const char *path, const void *data, size_t size, struct inquest_error *error);
