/* Functions, frame sizes, lines and inlined calls, from Go's pc tables. */
#pragma once

#include "lib/elf/go_module.h"
#include "lib/inquest.h"

enum { GO_MAX_LOCATIONS = 64 };

struct go_function {
    const char *name;
    uint64_t entry;
    uint64_t frame_size; /* how far it has moved the stack pointer, at the address asked about */
    bool is_outermost;   /* nothing calls it */
    bool writes_sp;      /* in some way that `frame_size` does not follow */
    struct bytes record;
};

/* `file` may be NULL. NULL when out of memory. */
struct go_module *go_table_open(const struct elf_file *file, struct arena *arena);

/* False if the address is in no Go function. */
bool go_function_at(const struct go_module *module, uint64_t address, struct go_function *function);

/* Innermost first; returns how many, or 0 if the address is in no Go function. The texts lie in the
 * file. `wrappers` gets a bit for each location that the compiler made only to pass a call on. */
size_t go_locations_at(const struct go_module *module, uint64_t address,
                       struct inquest_location locations[GO_MAX_LOCATIONS], uint64_t *wrappers);
