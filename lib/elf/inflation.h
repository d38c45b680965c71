/* Decompresses a section from its start, as far as it is wanted, here or on another thread. */
#pragma once

#include "lib/base/error.h"
#include "lib/elf/elf_file.h"
#include "lib/input/codec.h"

#include <pthread.h>

enum { INFLATION_WINDOW_SIZE = 256 << 10 };

struct inflation {
    const struct codec *codec;
    void *state;
    const struct elf_file *file;
    struct bytes stored;     /* what is left */
    const uint8_t *resident; /* the stored bytes before this have been released */
    uint8_t *out;
    /* If this is set, `out` is only a window of INFLATION_WINDOW_SIZE bytes. Each time that it has
     * been filled, this gets the `size` bytes that end at `done`, on whichever thread inflates. */
    void (*take)(void *context, const uint8_t *piece, size_t size);
    void *context;
    size_t size, done;
    enum { INFLATING, INFLATED, INFLATION_FAILED } stage;
    _Atomic size_t wanted;
    _Atomic size_t ready; /* `done`, for another thread to read */
    bool has_thread, out_of_memory;
    pthread_t thread;
};

/* The most that so many compressed bytes may become. */
uint64_t inflation_limit(uint64_t stored_size);
bool section_is_too_large(const struct elf_section *section);
void warn_of_inflation_limit(struct warnings *warnings, const struct elf_file *file,
                             const struct elf_section *section);
/* Warns of each section that is too large, and returns whether there is any. `file` may be NULL. */
bool warn_of_large_sections(struct warnings *warnings, const struct elf_file *file);

/* `out` has room for `section->size` bytes, and outlives the arena's use of it. NULL when out of
 * memory. */
struct inflation *inflation_create(const struct elf_file *file, const struct elf_section *section,
                                   uint8_t *out, struct arena *arena);

/* For `take`: a second inflation that goes on from the same place, into `out`, which has room for
 * the whole section. False if the codec cannot do that, or when out of memory. */
bool inflation_branch(const struct inflation *self, uint8_t *out, struct inflation *branch);
/* Only for a branch, which no arena owns. */
void inflation_deinit(void *inflation);

/* Says that the first `size` bytes will be needed. If that is much work, a thread starts on it. */
void inflation_expect(struct inflation *self, size_t size);

/* Waits a moment for that thread. False once there is none. */
bool inflation_is_running(struct inflation *self);

/* Returns when they are there, with all that was expected, and no thread is left. False if the
 * section is damaged; but only when the whole of it is asked for is its checksum verified. */
bool inflation_reach(struct inflation *self, size_t size);

/* A section's contents, decompressed into the arena if need be; empty if absent, damaged or too
 * large. */
struct bytes section_contents(const struct elf_file *file, const char *name, struct arena *arena);
