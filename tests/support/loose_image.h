/* An ELF file opened as an image, with no core. */
#pragma once

#include "lib/files/image.h"

struct loose_image {
    struct finder finder;
    struct image *image;
    const struct arch *arch;
};

/* With `with_debug_files` it looks for them on this host. Exits if the file cannot be used. */
void loose_image_init(struct loose_image *loose, const char *path, bool with_debug_files);
void loose_image_deinit(struct loose_image *loose);
