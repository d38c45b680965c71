/* What a container's runtime has on record about it. */
#pragma once

#include "report/json_value.h"

/* The report's `container` for a process in that control group, or NULL if it names none. Call it
 * early, as a runtime forgets a container that is removed. `extra_folder`, which may be empty, is
 * tried besides the runtimes' usual ones. */
json_object *container_look_up(const char *cgroup, const char *extra_folder);

/* The same with only what the group's path says, for a container on another machine. */
json_object *container_identify(const char *cgroup);
