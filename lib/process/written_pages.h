/* Which pages of a live process have contents of their own, rather than zeros or a file's. */
#pragma once

#include "lib/input/memory_copy.h"

/* Adds those from `start` to `end`. `pagemap` is the process's file of that name. Where that cannot
 * tell, or would take long, all pages count. False when out of memory. */
bool written_pages_find(int pagemap, uint64_t start, uint64_t end, memory_ranges *ranges);
