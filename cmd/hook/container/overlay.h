/* Finds files in the layers of an overlay, as the kernel would if it were still mounted. */
#pragma once

#include "cmd/hook/container/layer.h"
#include "cmd/hook/container/view.h"

struct overlay {
    ARRAY(struct layer) layers;   /* from the top */
    const char *opaque_attribute; /* marks a folder that hides those beneath it */
};

/* False, with the overlay left empty, if the mount is no overlay or all its layers are gone. */
bool overlay_open(struct overlay *overlay, struct view *view, const struct mount_entry *mount);

/* An O_PATH descriptor of what the container saw at `path`, which is `inner` within the mount; or
 * -1 with errno set. Only the top `*layer_count` layers are searched. That number is lowered if the
 * entry hides the layers beneath it, so pass it on when looking inside the entry. */
int overlay_find(const struct overlay *overlay, const struct view *view, const char *path,
                 const char *inner, size_t *layer_count);
