/* A program that runs out of memory says so and exits with status 1, wherever that happens. */
#pragma once

#include <stdbool.h>

/* While this is on, the thread's allocations just fail: for a call that is known to report that, in
 * a service that must carry on. */
void out_of_memory_tolerate(bool tolerate);

/* Exits in that way if no address space is left. A stack that cannot grow shows only as SIGSEGV. */
void out_of_memory_check(void);
