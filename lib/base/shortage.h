/* Notices that memory ran out anywhere beneath a call of the library, so that no site has to pass
 * the failure up. A site need only survive it.
 *
 * Every allocator, and so libelf, libdw and the decompressors, leaves ENOMEM in errno. That is
 * looked for when the call ends, and wherever errno is about to be overwritten. */
#pragma once

#include "lib/base/cleanup.h"

#include <stdbool.h>

/* Until the end of the scope, a shortage on this thread sets `*flag`. Scopes may nest. */
#define WATCH_FOR_SHORTAGE(flag) \
    CLEANUP(shortage_unwatch) __attribute__((unused)) bool *outer_flag_ = shortage_watch(flag)

bool *shortage_watch(bool *flag);
void shortage_unwatch(bool *const *outer_flag);

/* For an allocation that is known to have failed. */
void shortage_note(void);

/* Looks at errno now, and returns whether the watched flag is set. Call it before a system call
 * that often fails, and before a callback. */
bool shortage_check(void);
