#include "cmd/hook/systemd_cores.h"

#include "lib/base/cleanup.h"
#include "lib/base/error.h"
#include "lib/base/path.h"
#include "lib/base/text.h"

#include <ctype.h>
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>

enum { UID_IN_NAME = 2, PID_IN_NAME = 4 };

/* Reads an extended attribute or, if there is none, a part of the name core.COMM.UID.BOOT.PID.TIME.
 * Returns -1 if neither has the number. */
static int64_t read_core_number(int core, const char *attribute, const char *name, int place)
{
    char value[24] = "";

    if (fgetxattr(core, attribute, value, sizeof value - 1) > 0)
        return strtoll(value, NULL, 10);
    while (place-- && (name = strchr(name, '.')))
        name++;
    return name && isdigit((unsigned char)*name) ? strtoll(name, NULL, 10) : -1;
}

static bool is_in_folder(const char *path, const struct stat *folder)
{
    AUTO_FREE char *parent = strndup(path, (size_t)folder_length(path));
    struct stat status;

    return parent && *parent == '/' && stat(parent, &status) == 0 &&
           status.st_dev == folder->st_dev && status.st_ino == folder->st_ino;
}

static int refuse(struct inquest_error *error, const char *path, const char *why)
{
    error_set(error, INQUEST_ERROR_NOT_A_CORE, "%s was not read: %s", path, why);
    return -1;
}

int systemd_core_open(const char *core_folder, const char *path, const struct crash *crash,
                      bool trusted, struct inquest_error *error)
{
    AUTO_CLOSE int folder = open(core_folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    const char *name = basename(path);
    struct stat folder_status, status;

    if (folder < 0 || fstat(folder, &folder_status) != 0 || !is_in_folder(path, &folder_status) ||
        !text_starts_with(name, "core."))
        return refuse(error, path, "it is not a core in systemd-coredump's folder");
    if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return refuse(error, path, errno == ENOENT ? "it has been removed" : strerror(errno));
    if (!S_ISREG(status.st_mode) || status.st_nlink != 1 || status.st_mode & S_IWOTH ||
        (status.st_uid != 0 && status.st_uid != folder_status.st_uid))
        return refuse(error, path, "it is not a file that systemd-coredump wrote");

    AUTO_CLOSE int core = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (core < 0)
        return refuse(error, path, strerror(errno));
    int64_t uid = read_core_number(core, "user.coredump.uid", name, UID_IN_NAME),
            pid = read_core_number(core, "user.coredump.pid", name, PID_IN_NAME);
    if ((uid != crash->uid && (uid >= 0 || !trusted)) ||
        (pid != crash->pid && (pid >= 0 || !trusted)))
        return refuse(error, path, "it is the core of another process");
    return take_fd(&core);
}

bool core_is_shared_with(int core, uid_t uid)
{
    struct {
        struct posix_acl_xattr_header header;
        struct posix_acl_xattr_entry entries[32];
    } list = {0};
    struct stat status;

    if (fstat(core, &status) == 0 && status.st_uid == uid)
        return true;
    fgetxattr(core, "system.posix_acl_access", &list, sizeof list);
    for (size_t i = 0; i < LENGTH(list.entries); i++)
        if (le16toh(list.entries[i].e_tag) == ACL_USER && le32toh(list.entries[i].e_id) == uid)
            return le16toh(list.entries[i].e_perm) & ACL_READ;
    return false;
}
