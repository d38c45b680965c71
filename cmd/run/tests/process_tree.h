/* Who started whom, beneath the command. /proc forgets that when a parent ends, as the shell around
 * a test does when its runner kills both. */
#pragma once

#include "lib/base/table.h"

#include <sys/types.h>

struct process_key {
    pid_t pid;
    uint64_t start; /* in clock ticks since boot, which tells apart the users of one pid */
};

struct tree_node {
    struct process_key key, parent;
    int64_t exec_milliseconds; /* since 1970, of its first exec; 0 if it has made none */

    /* The rest is for the tree's user, and starts zeroed. */
    char *test;                  /* that its parent started it for; the tree frees it */
    bool is_fixture;             /* it was started to set that test up, and may serve later ones */
    bool is_counted;             /* as an expected crash */
    const struct runner *runner; /* that its present program may be */
    bool is_runner_known;
    uint64_t event_loop; /* if it is ctest */
};

/* A zeroed one is empty. */
struct process_tree {
    struct table by_pid;
};

/* Records a process, and its ancestors that are beneath us. For one that has just ended, it gives
 * the earlier record, or NULL. */
struct tree_node *process_tree_record(struct process_tree *tree, pid_t pid);
/* It may have ended. NULL for the command itself, and if it is not known. */
struct tree_node *process_tree_parent(const struct process_tree *tree,
                                      const struct tree_node *child);
bool tree_node_is_alive(const struct tree_node *node);
void process_tree_deinit(struct process_tree *tree);
