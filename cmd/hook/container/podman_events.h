/* podman logs its containers and pods in the journal, which outlasts them. */
#pragma once

#include "cmd/hook/cgroup.h"
#include "report/json_value.h"

/* Adds to a report's `container` the `name`, `image` and `pod` that it lacks. */
void podman_events_add(json_object *object, const struct container *container);
