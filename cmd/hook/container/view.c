#include "cmd/hook/container/view.h"

#include "cmd/hook/container/host_paths.h"
#include "cmd/hook/container/overlay.h"
#include "cmd/hook/container/volume.h"
#include "cmd/hook/file_user.h"
#include "cmd/hook/trace.h"
#include "lib/base/cleanup.h"
#include "lib/base/path.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

enum { MAX_LINKS = 40 };

/* Where a mount's files are on the host: in layers, in one folder, or nowhere. */
struct source {
    bool is_looked_up;
    struct overlay overlay;
    int volume;
};

/* How far a path has been followed. */
struct position {
    char path[PATH_MAX]; /* from the container's root, with no link in it; empty for the root */
    const struct mount_entry *mount;
    size_t layer_count; /* how many of the mount's layers show in this folder */
};

static bool find_source(struct view *view, const struct mount_entry *mount, struct source *source)
{
    return overlay_open(&source->overlay, view, mount) ||
           (source->volume = volume_open(view, mount)) >= 0;
}

/* A mount is sought only when a path leads into it, since a volume's server may never answer. */
static const struct source *source_of(struct view *view, const struct mount_entry *mount)
{
    struct source *source = &view->sources[mount - view->mounts.items];

    if (source->is_looked_up)
        return source;
    *source = (struct source){true, .volume = -1};
    file_user_reset();
    bool is_found = find_source(view, mount, source);
    if (!is_found && view->owner) {
        file_user_set(view->owner, NOBODY);
        is_found = find_source(view, mount, source);
    }
    file_user_set(view->reader.uid, view->reader.gid);
    if (!is_found)
        trace_write(view->trace, "the container's %s, of type %s, is not on the host", mount->point,
                    mount->type);
    return source;
}

/* Moves into the folder's entry, and returns an O_PATH descriptor of it or -1. */
static int enter_entry(struct view *view, struct position *at, const char *name)
{
    size_t length = strlen(at->path);

    if (length + 1 + strlen(name) >= PATH_MAX) {
        errno = ENAMETOOLONG;
        return -1;
    }
    sprintf(at->path + length, "/%s", name);
    const struct mount_entry *mount = mount_table_enter(&view->mounts, at->mount, at->path);
    if (mount != at->mount)
        at->layer_count = SIZE_MAX;
    at->mount = mount;

    const struct source *source = source_of(view, mount);
    const char *inner = path_within(mount->point, at->path);
    return source->volume >= 0
               ? open_beneath(source->volume, inner)
               : overlay_find(&source->overlay, view, at->path, inner, &at->layer_count);
}

/* Follows `path` up to its first link or "..". Then it returns true, and `path` is the one to
 * follow instead. Otherwise it sets `*file`. */
static bool resolve_to_first_link(struct view *view, char path[PATH_MAX], int *file)
{
    struct position at = {"", mount_table_root(&view->mounts), SIZE_MAX};
    char copy[PATH_MAX], target[PATH_MAX], *rest = memcpy(copy, path, PATH_MAX);

    errno = ENOENT;
    for (const char *name; at.mount && (name = strsep(&rest, "/"));) {
        if (!*name || strcmp(name, ".") == 0)
            continue;
        bool is_parent = strcmp(name, "..") == 0;
        AUTO_CLOSE int entry = is_parent ? -1 : enter_entry(view, &at, name);
        /* A folder that is gone with its container may still lead to a volume. */
        if (!is_parent && entry < 0 && errno != ENOENT)
            return false;
        ssize_t length = entry < 0 ? 0 : readlinkat(entry, "", target, sizeof target - 1);
        if (is_parent || length > 0) {
            target[length] = '\0';
            errno = ENAMETOOLONG;
            return snprintf(path, PATH_MAX, "%.*s%s%s%s",
                            *target == '/' ? 0 : folder_length(at.path), at.path, target,
                            rest ? "/" : "", rest ? rest : "") < PATH_MAX;
        }
        if (!rest)
            *file = reopen_regular(entry);
    }
    return false;
}

int view_open(struct view *view, const char *path)
{
    char rewritten[PATH_MAX] = "";
    int file = -1;

    if (!view->sources &&
        !(view->sources = arena_allocate(&view->arena, view->mounts.count, sizeof *view->sources)))
        return -1;
    snprintf(rewritten, sizeof rewritten, "%s", path);
    for (int links = 0; resolve_to_first_link(view, rewritten, &file); links++)
        if (links == MAX_LINKS) {
            errno = ELOOP;
            break;
        }
    /* To the container, a mount that only the host has is an empty folder. */
    if (file < 0 && errno == EXDEV)
        errno = ENOENT;
    return file;
}
