/* The names and calls found at an image's addresses, and its memo, kept between runs in a file for
 * each build-id.
 *
 * The files are always sought first, as without it. What is kept is used only if the very same
 * ones, unchanged, are found by the very same program. */
#pragma once

#include "lib/frames/call_graph.h"
#include "lib/frames/symbolize.h"

/* Adds what was kept to the image's tables. NULL if the image is not one to be cached. */
struct name_cache *name_cache_open(struct image *image);

/* These accept NULL. A naming that depends on other files than the image's own is not added. */
void name_cache_add(struct name_cache *cache, const struct naming *naming);
void name_cache_add_references(struct name_cache *cache, const struct references *references);

/* Writes what has been added for any image of the session. */
void name_caches_save(const struct image_set *images, const struct finder *finder);
