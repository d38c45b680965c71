#include "lib/base/shortage.h"

#include <errno.h>

static _Thread_local bool *watched;

bool shortage_check(void)
{
    if (watched && errno == ENOMEM)
        *watched = true;
    return watched && *watched;
}

bool *shortage_watch(bool *flag)
{
    bool *outer = watched;

    shortage_check();
    errno = 0;
    watched = flag;
    return outer;
}

void shortage_unwatch(bool *const *outer_flag)
{
    shortage_check();
    watched = *outer_flag;
}
