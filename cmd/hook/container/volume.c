#include "cmd/hook/container/volume.h"

#include "cmd/hook/container/host_paths.h"
#include "cmd/hook/system_file.h"
#include "cmd/hook/trace.h"
#include "lib/base/cleanup.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

static bool is_same_file_system(const struct mount_entry *a, const struct mount_entry *b)
{
    return strcmp(a->device, b->device) == 0 && strcmp(a->type, b->type) == 0 &&
           strcmp(a->source, b->source) == 0;
}

static int open_through(const struct mount_entry *own, const char *inner)
{
    AUTO_CLOSE int point = open(own->point, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    struct statx status;

    /* Another mount may cover this one. */
    if (statx(point, "", AT_EMPTY_PATH, STATX_MNT_ID, &status) != 0 ||
        (status.stx_mask & STATX_MNT_ID && status.stx_mnt_id != (uint64_t)own->id))
        return -1;
    return open_beneath(point, inner);
}

/* A path can be made anew, and the number of a tmpfs is given to the next one as soon as it is
 * free. A source such as /dev/sda1 or server:/export at least says which file system it is. */
static bool is_from_before_crash(const struct view *view, const struct mount_entry *mount, int fd)
{
    struct statx status;

    if (statx(fd, "", AT_EMPTY_PATH, STATX_TYPE | STATX_BTIME, &status) != 0 ||
        S_ISLNK(status.stx_mode))
        return false;
    return status.stx_mask & STATX_BTIME ? status.stx_btime.tv_sec <= view->time
                                         : strchr(mount->source, '/') != NULL;
}

/* The kernel fills in a mount's device and root, so a container cannot forge them. */
int volume_open(struct view *view, const struct mount_entry *mount)
{
    if (!view->is_of_this_boot || strstr(mount->root, "//deleted"))
        return -1;

    AUTO_FREE char *text = system_file_read(AT_FDCWD, "/proc/self/mountinfo", NULL);
    mount_table own_mounts = {0};
    int found = -1;

    mount_table_parse(&own_mounts, text);
    ARRAY_FOR_EACH (own, &own_mounts) {
        const char *inner = path_within(own->root, mount->root);
        AUTO_CLOSE int fd =
            found < 0 && inner && is_same_file_system(own, mount) ? open_through(own, inner) : -1;
        if (fd < 0 || !is_from_before_crash(view, mount, fd))
            continue;
        trace_write(view->trace, "the container's %s is the host's %s/%s", mount->point,
                    own->point[1] ? own->point : "", inner);
        found = take_fd(&fd);
    }
    free(own_mounts.items);
    return found;
}
