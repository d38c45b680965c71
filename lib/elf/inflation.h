/* Decompresses a section from its start, as far as it is wanted, here or on another thread. */
#pragma once

#include "lib/base/error.h"
#include "lib/elf/elf_file.h"
#include "lib/input/codec.h"

#include <pthread.h>

struct inflation {
    const struct codec *codec;
    void *state;
    struct bytes stored; /* what is left */
    uint8_t *out;
    size_t size, done;
    enum { INFLATING, INFLATED, INFLATION_FAILED } stage;
    _Atomic size_t wanted;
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
struct inflation *inflation_create(const struct elf_section *section, uint8_t *out,
                                   struct arena *arena);

/* Says that the first `size` bytes will be needed. If that is much work, a thread starts on it. */
void inflation_expect(struct inflation *self, size_t size);

/* Returns when they are there, with all that was expected, and no thread is left. False if the
 * section is damaged; but only when the whole of it is asked for is its checksum verified. */
bool inflation_reach(struct inflation *self, size_t size);

/* A section's contents, decompressed into the arena if need be; empty if absent, damaged or too
 * large. */
struct bytes section_contents(const struct elf_file *file, const char *name, struct arena *arena);
