#include "cmd/common/state_folder.h"

#include <stdio.h>
#include <stdlib.h>

char *state_folder(const char *name)
{
    const char *state = getenv("XDG_STATE_HOME"), *home = getenv("HOME");
    char *path = NULL;
    int length = -1;

    if (state && *state)
        length = asprintf(&path, "%s/inquest/%s", state, name);
    else if (home && *home)
        length = asprintf(&path, "%s/.local/state/inquest/%s", home, name);
    return length < 0 ? NULL : path;
}
