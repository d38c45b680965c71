#include "cmd/hook/file_user.h"

#include <sys/fsuid.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

void file_user_set(uid_t uid, gid_t gid)
{
    setfsgid(gid);
    setfsuid(uid);
    /* Changing those ids can make the process dumpable again. */
    prctl(PR_SET_DUMPABLE, 0);
}

void file_user_set_to_owner(const char *path)
{
    struct stat status;

    if (stat(path, &status) == 0)
        file_user_set(status.st_uid, status.st_gid);
}

void file_user_reset(void)
{
    file_user_set(geteuid(), getegid());
}
