#include "cmd/hook/file_user.h"

#include <sys/fsuid.h>
#include <sys/prctl.h>
#include <unistd.h>

void file_user_set(uid_t uid, gid_t gid)
{
    setfsgid(gid);
    setfsuid(uid);
    /* Changing those ids can make the process dumpable again. */
    prctl(PR_SET_DUMPABLE, 0);
}

void file_user_reset(void)
{
    file_user_set(geteuid(), getegid());
}
