/* Worker processes that send messages to their parent. One that dies or hangs costs only the piece
 * of work that it held, and is replaced. Workers share out the work among themselves, in shared
 * memory. */
#pragma once

#include "cmd/isolate/shared_memory.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/uio.h>

enum { POOL_NOTE_SIZE = 16 << 10 };

/* Shared between one worker and the parent. */
struct pool_slot {
    _Atomic uint64_t heartbeat; /* a busy worker must keep increasing it */
    _Atomic bool busy;
    bool wants_replacement; /* the worker exits with work left over, and is to be replaced */
    FILE *to_parent;        /* valid only in the worker */
    _Alignas(max_align_t) char note[POOL_NOTE_SIZE]; /* the worker's own: what it is busy with */
};

struct pool {
    size_t size;
    double timeout_seconds; /* a busy worker with no heartbeat for so many seconds is killed */
    void *context;
    /* In a worker. False is a failure of the whole run. */
    bool (*work)(void *context, struct pool_slot *slot);
    /* In the parent. The message is followed by a zero byte. */
    void (*receive)(void *context, char *message, size_t size);
    void (*on_work_lost)(void *context, const struct pool_slot *slot, const char *why);
    void (*show_progress)(void *context); /* several times a second */
};

/* Returns when all workers have finished. */
bool pool_run(const struct pool *pool);

/* In a worker: sends the parts as one message. */
bool pool_send(struct pool_slot *slot, const struct iovec *parts, size_t count);

size_t processor_count(void);
