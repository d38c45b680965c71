/* The container and the systemd unit that a control group's path names. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct container {
    const char *runtime; /* NULL if the path does not say */
    char id[256];
    uid_t owner;                   /* of a rootless container; else 0 */
    char containerd_namespace[80]; /* may be empty */
    bool is_guess;                 /* it is a container only if its runtime has a record of it */
};

/* False if the path cannot be a container's. In all of these, `cgroup` may be NULL. */
bool cgroup_container(const char *cgroup, struct container *container);
/* Does the path alone prove that it is a container's? */
bool cgroup_is_container(const char *cgroup);

/* The user whose session or services the group is part of; else 0. */
uid_t cgroup_owner(const char *cgroup);

/* The outermost service or scope, or with `of_user` the one under a user's manager. A copy to free,
 * or NULL. */
char *cgroup_unit(const char *cgroup, bool of_user);
