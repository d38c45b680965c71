/* The thread that brings in the files which nobody sends. It links those in the search folders into
 * the store, and fetches what reports wait for from the servers in DEBUGINFOD_URLS. */
#pragma once

/* Takes a struct names, and returns when that is stopping. */
void *finder_run(void *context);
