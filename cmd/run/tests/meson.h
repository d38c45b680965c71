/* Meson tells a test nothing of its name, but lists each one's command in the build folder. */
#pragma once

#include "cmd/run/tests/proc_strings.h"
#include "report/json_value.h"

/* The list that was read last. A zeroed one is empty; release its `tests`. */
struct meson_list {
    json_object *tests;
    uint64_t version;
};

/* For a child that has only just started its program. The caller frees the name; NULL if unsure. */
char *meson_test_of(struct meson_list *list, pid_t meson, pid_t pid,
                    const struct proc_strings *environment);
