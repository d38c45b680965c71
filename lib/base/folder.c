#include "lib/base/folder.h"

#include "lib/base/cleanup.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

bool make_private_folder(const char *path)
{
    AUTO_FREE char *prefix = strdup(path);

    for (char *slash = prefix; slash && *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(prefix, 0700);
        *slash = '/';
    }
    return mkdir(path, 0700) == 0 || errno == EEXIST;
}
