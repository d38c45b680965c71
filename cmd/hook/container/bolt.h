/* Reads a Bolt database, as containerd keeps its records in. It takes no lock, since containerd
 * holds one for as long as it runs; a writer leaves the pages of the last commit alone. */
#pragma once

#include "lib/base/arena.h"
#include "notes/bytes.h"

/* A bucket holds keys, each with a value or with another bucket. A zeroed one is empty. */
struct bolt_bucket {
    struct bytes file, page;
    uint32_t page_size;
};

struct bolt_item {
    struct bytes key, value;
    struct bolt_bucket bucket;
};

/* The outermost bucket; empty if the file is no Bolt database. The arena keeps the file mapped. */
struct bolt_bucket bolt_open(int fd, struct arena *arena);

/* Visits the items until `visit` returns true, and returns whether it did. */
bool bolt_find(struct bolt_bucket bucket,
               bool (*visit)(void *context, const struct bolt_item *item), void *context);

/* Zeroed if the key is not there. */
struct bolt_item bolt_get(struct bolt_bucket bucket, const char *key);
