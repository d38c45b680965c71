/* A folder that an overlay mount names as a layer.
 *
 * The path of a layer is chosen by whoever mounts the overlay. A container that can make namespaces
 * can mount one of its own that names /etc, or a layer of another image. So a layer is opened only
 * if it is laid out as a runtime's, and is trusted only if the container could not have guessed its
 * name. */
#pragma once

#include <stdbool.h>

struct layer {
    const char *path;
    int fd; /* O_PATH; -1 if it is gone, or is no runtime's layer */
    bool is_trusted;
    bool is_known_foreign; /* its runtime says that the container does not have it */
};

/* If the layer is neither trusted nor known to be foreign, the caller must find other proof that
 * the container had it. */
struct layer layer_open(const char *path, const char *container_id);
