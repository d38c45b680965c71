#include "cmd/run/tests/process_tree.h"

#include "lib/base/cleanup.h"
#include "lib/process/proc.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>

enum { MAX_DEPTH = 256, PARENT_FIELD = 4, START_FIELD = 22 };

/* The pid is 0 if the process is gone. */
static struct process_key read_key(pid_t pid, pid_t *parent)
{
    AUTO_CLOSE int fd = open(proc_path(pid, "stat").text, O_RDONLY | O_CLOEXEC);
    char line[512] = "";
    /* The second field is the name, which can hold anything. */
    const char *field = fd >= 0 && read(fd, line, sizeof line - 1) > 0 ? strrchr(line, ')') : NULL;

    for (int number = 3; field && (field = strchr(field + 1, ' ')); number++)
        if (number == PARENT_FIELD)
            *parent = (pid_t)strtol(field, NULL, 10);
        else if (number == START_FIELD)
            return (struct process_key){pid, strtoull(field, NULL, 10)};
    return (struct process_key){0};
}

static struct tree_node *find(const struct process_tree *tree, struct process_key key)
{
    struct tree_node *node = key.pid ? table_get(&tree->by_pid, key.pid) : NULL;
    return node && node->key.start == key.start ? node : NULL;
}

/* An orphan's parent is init or its like, whose ancestors never lead to us. */
static struct tree_node *record(struct process_tree *tree, pid_t pid, int depth)
{
    pid_t parent_pid = 0;
    struct process_key key = read_key(pid, &parent_pid);
    struct tree_node *node = find(tree, key), *parent = NULL;

    if (node || !key.pid || depth == MAX_DEPTH)
        return node;
    if (parent_pid != getpid() && !(parent = record(tree, parent_pid, depth + 1)) && depth)
        return NULL;
    node = table_get(&tree->by_pid, pid) ?: calloc(1, sizeof *node);
    if (!node || !table_put(&tree->by_pid, pid, node))
        return NULL;
    free(node->test);
    *node = (struct tree_node){key, parent ? parent->key : (struct process_key){0}};
    return node;
}

struct tree_node *process_tree_record(struct process_tree *tree, pid_t pid)
{
    return record(tree, pid, 0) ?: table_get(&tree->by_pid, pid);
}

struct tree_node *process_tree_parent(const struct process_tree *tree,
                                      const struct tree_node *child)
{
    return find(tree, child->parent);
}

bool tree_node_is_alive(const struct tree_node *node)
{
    struct process_key now = read_key(node->key.pid, &(pid_t){0});
    return now.pid && now.start == node->key.start;
}

void process_tree_deinit(struct process_tree *tree)
{
    for (size_t i = 0; i < tree->by_pid.capacity; i++) {
        struct tree_node *node = tree->by_pid.slots[i].value;
        if (node)
            free(node->test);
        free(node);
    }
    table_deinit(&tree->by_pid);
}
