#include "cmd/hook/cgroup.h"

#include "lib/base/array.h"
#include "lib/base/cleanup.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

bool cgroup_container(const char *cgroup, struct container *container)
{
    static const struct {
        const char *prefix, *runtime;
    } kinds[] = {
        {"/docker-", "docker"},   {"/docker/", "docker"},
        {"/libpod-", "podman"},   {"/cri-containerd-", "containerd"},
        {"/crio-", "cri-o"},      {"/systemd-nspawn@", "nspawn"},
        {"/lxc.payload.", "lxc"},
    };

    for (size_t i = 0; cgroup && i < LENGTH(kinds); i++) {
        const char *id = strstr(cgroup, kinds[i].prefix);
        if (!id)
            continue;
        id += strlen(kinds[i].prefix);
        /* Other ids are 64 hex digits. A runtime's own services have the prefix but no id. */
        bool is_named = strpbrk(kinds[i].prefix, "@.");
        if (!is_named && strspn(id, "0123456789abcdef") != 64)
            continue;
        container->runtime = kinds[i].runtime;
        snprintf(container->id, sizeof container->id, "%.*s", is_named ? (int)strcspn(id, "/") : 64,
                 id);
        if (fnmatch("*.service", container->id, 0) == 0)
            *strrchr(container->id, '.') = '\0';
        return true;
    }
    return false;
}

char *cgroup_unit(const char *cgroup, bool of_user)
{
    AUTO_FREE char *copy = cgroup ? strdup(cgroup) : NULL;
    char *rest = copy;

    for (const char *part; (part = strsep(&rest, "/"));) {
        if (fnmatch("*.service", part, 0) != 0 && fnmatch("*.scope", part, 0) != 0)
            continue;
        if (!of_user)
            return strdup(part);
        if (fnmatch("user@*.service", part, 0) != 0)
            break;
        of_user = false;
    }
    return NULL;
}
