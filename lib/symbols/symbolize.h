/* From a link-time address to functions, files and lines. Each address is worked out once. */
#pragma once

#include "lib/modules/image.h"

struct naming {
    uint64_t address;
    const struct inquest_location *locations; /* innermost first */
    size_t count;
    bool is_split;       /* its unit is in a .dwo or .dwp file, or should be */
    const char *lacking; /* a .dwo file that would have added to it */
};

/* Starts on the slow part of naming the address, on other threads, and returns whether there is
 * any. They last until the next address of the image is named. */
bool image_expect(struct image *image, uint64_t address);

/* NULL when out of memory. */
const struct naming *image_symbolize(struct image *image, uint64_t address);

enum inquest_module_status image_status(struct image *image);
