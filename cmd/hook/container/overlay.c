#include "cmd/hook/container/overlay.h"

#include "cmd/hook/container/host_paths.h"
#include "cmd/hook/trace.h"
#include "lib/base/cleanup.h"
#include "lib/base/clock.h"
#include "lib/base/fd_path.h"
#include "lib/base/path.h"
#include "lib/process/maps.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>

/* The kernel's limit, and the upper layer. */
enum { MAX_LAYERS = 501 };

/* To fit many layers into one page of options, runtimes give paths relative to their store.
 * containerd leaves the upper layer's absolute, and Docker does not. */
#define STORE_IF_UNKNOWN "/var/lib/docker/overlay2"

/* With `xino`, the high bits of an overlay's inode number say which file system it is from. */
static bool is_mapped_file(int fd, const struct mapping *mapping)
{
    struct stat status;

    return fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
           (uint32_t)status.st_ino == (uint32_t)mapping->inode;
}

/* The next mapping of one of the container's files, with its path as the container had it. */
static bool next_mapping(const struct view *view, const char **text, struct mapping *mapping,
                         bool *is_deleted)
{
    while (maps_next(text, mapping)) {
        *is_deleted = path_strip_deleted(mapping->path);
        const char *inner = path_within(view->root_path, mapping->path);
        if (inner && *inner) {
            memmove(mapping->path + 1, inner, strlen(inner) + 1);
            return true;
        }
    }
    return false;
}

static bool holds_mapped_file(const struct layer *layer, const struct view *view,
                              const struct mount_entry *mount)
{
    struct mapping mapping;
    bool is_deleted;

    for (const char *text = view->maps; next_mapping(view, &text, &mapping, &is_deleted);) {
        const char *inner = mapping.flags & PF_X ? path_within(mount->point, mapping.path) : NULL;
        AUTO_CLOSE int file = inner ? open_beneath(layer->fd, inner) : -1;
        if (is_mapped_file(file, &mapping))
            return true;
    }
    return false;
}

static void add_layer(struct overlay *overlay, struct view *view, const struct mount_entry *mount,
                      const char *path)
{
    if (!path || overlay->layers.count == MAX_LAYERS)
        return;
    struct layer layer = layer_open(path, view->container_id);
    AUTO_CLOSE int whole = layer.fd;

    layer.fd = open_beneath(whole, mount->root[1] ? mount->root + 1 : ".");
    if (layer.fd >= 0 && !layer.is_known_foreign)
        layer.is_trusted = layer.is_trusted || holds_mapped_file(&layer, view, mount);
    trace_write(view->trace, "layer %s of the container's %s: %s", path, mount->point,
                layer.fd < 0       ? "not there, or not a runtime's"
                : layer.is_trusted ? "taken"
                                   : "refused, as nothing shows that the container had it");
    if (layer.fd >= 0 && !ARRAY_PUSH(&overlay->layers, layer))
        close(layer.fd);
}

/* The unescaped value of the next option with the prefix, or NULL. */
static char *next_option(struct arena *arena, const char **options, const char *prefix)
{
    const char *start = strstr(*options, prefix);

    if (!start)
        return NULL;
    start += strlen(prefix);
    *options = strchrnul(start, ',');
    char *value = arena_copy(arena, start, (size_t)(*options - start));
    return value ? mount_unescape(value) : NULL;
}

bool overlay_open(struct overlay *overlay, struct view *view, const struct mount_entry *mount)
{
    if (strcmp(mount->type, "overlay") != 0 || *mount->root != '/')
        return false;

    struct arena *arena = &view->arena;
    const char *options = mount->options,
               *upper = next_option(arena, &(const char *){options}, ",upperdir=");
    char *lowers = next_option(arena, &(const char *){options}, ",lowerdir="),
         *store = upper && *upper == '/' ? arena_format(arena, "%s/../..", upper) : NULL;
    const char *base = store ? path_simplify(store) : STORE_IF_UNKNOWN;

    overlay->opaque_attribute =
        strstr(options, ",userxattr") ? "user.overlay.opaque" : "trusted.overlay.opaque";
    if (upper)
        add_layer(overlay, view, mount, path_join(arena, base, upper));
    /* After "::" come layers that hold only data, under no name that the container saw. */
    for (const char *lower; (lower = strsep(&lowers, ":")) && *lower;)
        add_layer(overlay, view, mount, path_join(arena, base, lower));
    for (const char *lower; (lower = next_option(arena, &options, ",lowerdir+="));)
        add_layer(overlay, view, mount, path_join(arena, base, lower));
    return overlay->layers.count;
}

static bool is_opaque(const struct overlay *overlay, int folder)
{
    char value = 0;

    getxattr(fd_path(folder).text, overlay->opaque_attribute, &value, 1);
    return value == 'y';
}

/* A folder merges with those beneath it, down to an opaque one. Anything else hides all that is
 * beneath it; a whiteout, which is a character device, is not there itself. */
static int find_topmost(const struct overlay *overlay, const char *inner, size_t *layer_count)
{
    AUTO_CLOSE int found = -1;
    struct stat status;

    for (size_t i = 0; i < *layer_count && i < overlay->layers.count; i++) {
        const struct layer *layer = &overlay->layers.items[i];
        AUTO_CLOSE int entry = open_beneath(layer->fd, inner);
        if (entry < 0 && errno == ENOENT)
            continue;
        if (entry < 0 || fstat(entry, &status) != 0)
            return -1;
        bool is_folder = S_ISDIR(status.st_mode);
        if (!is_folder || is_opaque(overlay, entry))
            *layer_count = i + is_folder;
        if (found < 0 && (is_folder || (layer->is_trusted && !S_ISCHR(status.st_mode))))
            found = take_fd(&entry);
    }
    errno = ENOENT;
    return take_fd(&found);
}

static bool find_mapping(const struct view *view, const char *path, struct mapping *mapping,
                         bool *is_deleted)
{
    /* Most paths are of no mapped file. */
    const char *text = view->maps && strstr(view->maps, path) ? view->maps : NULL;

    while (next_mapping(view, &text, mapping, is_deleted))
        if (strcmp(mapping->path, path) == 0)
            return true;
    return false;
}

static bool is_written_later(int copy, int original)
{
    struct stat a, b;

    return copy >= 0 && fstat(copy, &a) == 0 && fstat(original, &b) == 0 &&
           nanoseconds(a.st_mtim) != nanoseconds(b.st_mtim);
}

/* A file that the process had mapped is recognised by its inode. So it is found even if the process
 * deleted it. And if the process ran a replacement, which has gone with the upper layer, the
 * image's original is not taken for it. */
int overlay_find(const struct overlay *overlay, const struct view *view, const char *path,
                 const char *inner, size_t *layer_count)
{
    AUTO_CLOSE int topmost = find_topmost(overlay, inner, layer_count);
    struct mapping mapping;
    bool is_deleted;

    if ((topmost < 0 && errno != ENOENT) || !find_mapping(view, path, &mapping, &is_deleted))
        return take_fd(&topmost);
    ARRAY_FOR_EACH (layer, &overlay->layers) {
        AUTO_CLOSE int file = layer->is_trusted ? open_beneath(layer->fd, inner) : -1;
        /* A file keeps its number when it is copied up. If only its owner or mode has changed, the
         * copy may hold no data. */
        if (is_mapped_file(file, &mapping))
            return take_fd(!is_deleted && is_written_later(topmost, file) ? &topmost : &file);
    }
    if (topmost >= 0)
        trace_write(view->trace, "%s in the container's layers is not the file that was mapped",
                    path);
    errno = ENOENT;
    return -1;
}
