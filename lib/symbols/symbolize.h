/* From a link-time address to functions, files and lines. Each address is worked out once. */
#pragma once

#include "lib/modules/image.h"

struct naming {
    const struct inquest_location *locations; /* innermost first */
    size_t count;
    const char *lacking; /* a .dwo file that would have added to it */
};

/* NULL when out of memory. */
const struct naming *image_symbolize(struct image *image, uint64_t address);

enum inquest_module_status image_status(struct image *image);
