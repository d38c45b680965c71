#include "cmd/hook/cgroup.h"

#include "lib/base/array.h"
#include "lib/base/cleanup.h"
#include "lib/base/text.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

enum { ID_DIGITS = 64 };

static bool starts_with_id(const char *text)
{
    return strspn(text, "0123456789abcdef") == ID_DIGITS;
}

/* Fills in the runtime and the id, if this part of a path starts a container's group. */
static bool read_container(const char *part, struct container *container)
{
    static const struct {
        const char *prefix, *runtime;
    } kinds[] = {
        {"/docker-", "docker"},         {"/docker/", "docker"},
        {"/libpod-", "podman"},         {"/cri-containerd-", "containerd"},
        {"/nerdctl-", "containerd"},    {"/crio-", "cri-o"},
        {"/systemd-nspawn@", "nspawn"}, {"/lxc.payload.", "lxc"},
    };

    for (size_t i = 0; i < LENGTH(kinds); i++) {
        if (!text_starts_with(part, kinds[i].prefix))
            continue;
        const char *id = part + strlen(kinds[i].prefix);
        /* nspawn and LXC give a name, and the others 64 hex digits. A runtime's own services have
         * the prefix but no id. */
        bool is_named = strpbrk(kinds[i].prefix, "@.");
        if (!is_named && !starts_with_id(id))
            continue;
        container->runtime = kinds[i].runtime;
        snprintf(container->id, sizeof container->id, "%.*s",
                 is_named ? (int)strcspn(id, "/") : ID_DIGITS, id);
        if (fnmatch("*.service", container->id, 0) == 0)
            *strrchr(container->id, '.') = '\0';
        return true;
    }
    return false;
}

/* containerd's own default is /NAMESPACE/ID, where the id may be any word. */
static bool guess_containerd(const char *cgroup, struct container *container)
{
    int end = 0;

    container->runtime = "containerd";
    container->is_guess = true;
    return sscanf(cgroup, "/%79[^/]/%255[^/]%n", container->containerd_namespace, container->id,
                  &end) == 2 &&
           !cgroup[end] && !strstr(cgroup, ".slice/");
}

/* The outermost container counts, since it can give the groups within it any name. */
bool cgroup_container(const char *cgroup, struct container *container)
{
    *container = (struct container){.owner = cgroup_owner(cgroup)};
    if (!cgroup)
        return false;

    const char *kubernetes = strstr(cgroup, "/kubepods");
    for (const char *part = cgroup; (part = strchr(part, '/')); part++) {
        if (read_container(part, container))
            return true;
        /* Where the kubelet makes groups without systemd, most runtimes give only the id. */
        if (kubernetes && kubernetes < part && starts_with_id(part + 1)) {
            memcpy(container->id, part + 1, ID_DIGITS);
            return true;
        }
    }
    return guess_containerd(cgroup, container);
}

bool cgroup_is_container(const char *cgroup)
{
    struct container container;

    return cgroup_container(cgroup, &container) && !container.is_guess;
}

uid_t cgroup_owner(const char *cgroup)
{
    static const char prefix[] = "/user.slice/user-";

    return cgroup && text_starts_with(cgroup, prefix)
               ? (uid_t)strtoul(cgroup + strlen(prefix), NULL, 10)
               : 0;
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
