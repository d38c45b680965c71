/* Looks files up in the layers of an overlay mount, as the kernel would if it were still mounted.
 */
#pragma once

#include "cmd/hook/container/layer.h"
#include "cmd/hook/container/view.h"

struct overlay {
    ARRAY(struct layer) layers;   /* from the top */
    const char *opaque_attribute; /* marks a folder that hides those beneath it */
};

/* False, with the overlay left empty, if the mount is none or all its layers are gone. */
bool overlay_open(struct overlay *overlay, struct view *view, const struct mount_entry *mount);

/* An O_PATH descriptor of what the container saw at `path`, which is `inner` within the mount; or
 * -1 with errno set. `*layer_count` is how many layers show in the parent, and then in the entry.
 */
int overlay_find(const struct overlay *overlay, const struct view *view, const char *path,
                 const char *inner, size_t *layer_count);
