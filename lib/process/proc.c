#include "lib/process/proc.h"

#include "lib/base/folder.h"
#include "lib/base/io.h"

#include <fcntl.h>
#include <string.h>

struct proc_path proc_path(pid_t pid, const char *name)
{
    struct proc_path path;

    snprintf(path.text, sizeof path.text, "/proc/%d/%s", pid, name);
    return path;
}

FILE *proc_open(pid_t pid, const char *name)
{
    return fopen(proc_path(pid, name).text, "re");
}

/* There is an id for each namespace, from ours inward. */
static pid_t innermost(const char *ids)
{
    const char *last = strrchr(ids, '\t');
    return last ? (pid_t)strtol(last, NULL, 10) : 0;
}

/* Returns how many of the numbers in the text were stored. */
static size_t parse_ids(const char *text, unsigned *ids, size_t room)
{
    size_t count = 0;

    for (char *end; count < room; text = end) {
        unsigned id = (unsigned)strtoul(text, &end, 10);
        if (end == text)
            break;
        ids[count++] = id;
    }
    return count;
}

struct proc_status proc_status_read(FILE *file, gid_t *groups, size_t room)
{
    struct proc_status status = {0};
    AUTO_FREE char *line = NULL;
    size_t capacity = 0;

    for (char *value; file && getline(&line, &capacity, file) > 0;) {
        const char *key = strtok_r(line, ":", &value);
        if (!key)
            continue;
        if (strcmp(key, "State") == 0)
            status.state = value[strspn(value, " \t")];
        else if (strcmp(key, "Tgid") == 0)
            status.tgid = status.own_tgid = innermost(value);
        else if (strcmp(key, "NStgid") == 0)
            status.own_tgid = innermost(value);
        else if (strcmp(key, "Pid") == 0 || strcmp(key, "NSpid") == 0)
            status.own_tid = innermost(value);
        else if (strcmp(key, "Uid") == 0)
            parse_ids(value, status.uids, ID_KINDS);
        else if (strcmp(key, "Gid") == 0)
            parse_ids(value, status.gids, ID_KINDS);
        else if (strcmp(key, "Groups") == 0)
            status.group_count = parse_ids(value, groups, room);
        else if (strcmp(key, "NoNewPrivs") == 0)
            status.no_new_privileges = strtol(value, NULL, 10);
        else if (strcmp(key, "TracerPid") == 0)
            status.tracer = (pid_t)strtol(value, NULL, 10);
        else if (strcmp(key, "PPid") == 0)
            status.parent = (pid_t)strtol(value, NULL, 10);
        else if (strcmp(key, "voluntary_ctxt_switches") == 0)
            status.switches = strtoull(value, NULL, 10);
        else if (strcmp(key, "SigPnd") == 0 || strcmp(key, "ShdPnd") == 0)
            status.pending |= strtoull(value, NULL, 16);
        else if (strcmp(key, "Threads") == 0)
            status.threads = (unsigned)strtoul(value, NULL, 10);
        else if (strcmp(key, "SigIgn") == 0 || strcmp(key, "SigCgt") == 0)
            status.handled |= strtoull(value, NULL, 16);
    }
    return status;
}

struct proc_status proc_status(pid_t tid)
{
    AUTO_FILE FILE *file = proc_open(tid, "status");

    return proc_status_read(file, NULL, 0);
}

void proc_name(pid_t tid, char name[PROC_NAME_SIZE])
{
    AUTO_CLOSE int fd = open(proc_path(tid, "comm").text, O_RDONLY | O_CLOEXEC);
    size_t length = fd < 0 ? 0 : read_at(fd, name, PROC_NAME_SIZE, 0);

    /* The last byte is a newline. */
    name[length ? length - 1 : 0] = '\0';
}

void proc_threads(pid_t pid, pid_list *threads)
{
    AUTO_DIR DIR *listing = opendir(proc_path(pid, "task").text);

    for (const char *name; (name = folder_next(listing));)
        ARRAY_PUSH(threads, (pid_t)strtol(name, NULL, 10));
}

/* A child is listed under the thread that started it. */
void proc_thread_children(pid_t pid, pid_t tid, pid_list *children)
{
    char text[32];

    snprintf(text, sizeof text, "task/%d/children", tid);
    AUTO_FILE FILE *file = proc_open(pid, text);
    while (file && fscanf(file, "%31s", text) == 1)
        ARRAY_PUSH(children, (pid_t)strtol(text, NULL, 10));
}

void proc_children(pid_t pid, pid_list *children)
{
    pid_list threads = {0};

    proc_threads(pid, &threads);
    ARRAY_FOR_EACH (tid, &threads)
        proc_thread_children(pid, *tid, children);
    free(threads.items);
}
