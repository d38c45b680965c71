#include "cmd/run/tests/lineage.h"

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

static struct relative *find(const struct lineage *lineage, struct process_key key)
{
    struct relative *relative = key.pid ? table_get(&lineage->by_pid, key.pid) : NULL;
    return relative && relative->key.start == key.start ? relative : NULL;
}

/* An orphan's parent is init or its like, whose ancestors never lead to us. */
static struct relative *record(struct lineage *lineage, pid_t pid, int depth)
{
    pid_t parent_pid = 0;
    struct process_key key = read_key(pid, &parent_pid);
    struct relative *relative = find(lineage, key), *parent = NULL;

    if (relative || !key.pid || depth == MAX_DEPTH)
        return relative;
    if (parent_pid != getpid() && !(parent = record(lineage, parent_pid, depth + 1)) && depth)
        return NULL;
    relative = table_get(&lineage->by_pid, pid) ?: calloc(1, sizeof *relative);
    if (!relative || !table_put(&lineage->by_pid, pid, relative))
        return NULL;
    free(relative->test);
    *relative = (struct relative){key, parent ? parent->key : (struct process_key){0}};
    return relative;
}

struct relative *lineage_record(struct lineage *lineage, pid_t pid)
{
    return record(lineage, pid, 0) ?: table_get(&lineage->by_pid, pid);
}

struct relative *lineage_parent(const struct lineage *lineage, const struct relative *child)
{
    return find(lineage, child->parent);
}

bool relative_is_alive(const struct relative *relative)
{
    struct process_key now = read_key(relative->key.pid, &(pid_t){0});
    return now.pid && now.start == relative->key.start;
}

void lineage_deinit(struct lineage *lineage)
{
    for (size_t i = 0; i < lineage->by_pid.capacity; i++) {
        struct relative *relative = lineage->by_pid.slots[i].value;
        if (relative)
            free(relative->test);
        free(relative);
    }
    table_deinit(&lineage->by_pid);
}
