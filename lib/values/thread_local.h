/* Thread-local storage. */
#pragma once

#include "lib/modules/module.h"

/* From the thread's registers, or where a core leaves that one out, from glibc's list of threads.
 */
bool thread_pointer(struct module_map *map, size_t thread, uint64_t *pointer);

/* Where the module's PT_TLS segment is for the thread. False too if the thread has yet to use it,
 * and so has none. */
bool thread_local_block(struct module_map *map, size_t thread, struct module *module,
                        uint64_t *address);

/* How far the program's own block is from any thread's pointer. False if it has none. */
bool thread_local_program_offset(struct module_map *map, int64_t *offset);
