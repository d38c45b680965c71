/* Makes new heap memory cheaper. An analysis lasts milliseconds, and would spend a fifth of them
 * taking a fault for each page that it allocates. */
#pragma once

/* Call it after each allocation. If the heap has grown, its new pages are made ready in one call.
 */
void heap_prefault_growth(void);
