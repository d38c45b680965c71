/* A folder that an overlay mount names as a layer.
 *
 * That name is only the word of whoever mounted it, and a container that can make namespaces can
 * mount an overlay of its own that names /etc, or a layer of another image. So a layer is opened
 * only if it is laid out as a runtime's, and is believed only if the container could not have made
 * its name up. */
#pragma once

#include <stdbool.h>

struct layer {
    const char *path;
    int fd; /* O_PATH; -1 if it is gone, or is no runtime's layer */
    bool is_believed;
    bool is_disowned; /* its runtime says that the container does not have it */
};

/* A layer that is neither believed nor disowned needs other proof. */
struct layer layer_open(const char *path, const char *container_id);
