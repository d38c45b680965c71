/* Worker processes that send messages to their parent. One that dies or hangs costs only the piece
 * of work that it held, and is replaced. Workers share out the work among themselves, in shared
 * memory. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/uio.h>

enum { POOL_NOTE_SIZE = 16 << 10 };

/* Shared between one worker and the parent. */
struct pool_slot {
    _Atomic uint64_t heartbeat; /* a busy worker must keep it moving */
    _Atomic bool busy;
    bool retiring; /* it leaves with work left over, and wants a successor */
    int fd;
    _Alignas(max_align_t) char note[POOL_NOTE_SIZE]; /* the worker's own: what it is busy with */
};

struct pool {
    size_t size;
    double patience; /* in seconds */
    void *context;
    /* In a worker. False is a failure of the whole run. */
    bool (*work)(void *context, struct pool_slot *slot);
    /* In the parent. The message is followed by a zero byte. */
    void (*receive)(void *context, char *message, size_t size);
    void (*lose)(void *context, const struct pool_slot *slot, const char *why);
};

/* Returns when all workers have finished. */
bool pool_run(const struct pool *pool);

/* In a worker: sends the parts as one message. */
bool pool_send(struct pool_slot *slot, const struct iovec *parts, size_t count);

/* Zeroed, and shared with workers started later. NULL on failure. */
void *shared_allocate(size_t size);
void shared_free(void *memory, size_t size);

size_t processor_count(void);
