#include "lib/process/proc.h"

#include <dirent.h>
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

struct proc_status proc_status(pid_t tid)
{
    FILE *file = proc_open(tid, "status");
    struct proc_status status = {0};
    char line[256], *value;

    while (file && fgets(line, sizeof line, file)) {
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
            status.uid = (uid_t)strtoul(value, NULL, 10);
        else if (strcmp(key, "TracerPid") == 0)
            status.tracer = (pid_t)strtol(value, NULL, 10);
        else if (strcmp(key, "Threads") == 0)
            status.threads = (unsigned)strtoul(value, NULL, 10);
        else if (strcmp(key, "SigIgn") == 0 || strcmp(key, "SigCgt") == 0)
            status.handled |= strtoull(value, NULL, 16);
    }
    if (file)
        fclose(file);
    return status;
}

void proc_threads(pid_t pid, pid_list *threads)
{
    DIR *folder = opendir(proc_path(pid, "task").text);

    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        if (*entry->d_name != '.')
            ARRAY_PUSH(threads, (pid_t)strtol(entry->d_name, NULL, 10));
    if (folder)
        closedir(folder);
}

/* A child is listed under the thread that started it. */
void proc_children(pid_t pid, pid_list *children)
{
    pid_list threads = {0};
    char text[32];

    proc_threads(pid, &threads);
    ARRAY_FOR_EACH (tid, &threads) {
        snprintf(text, sizeof text, "task/%d/children", *tid);
        FILE *file = proc_open(pid, text);
        while (file && fscanf(file, "%31s", text) == 1)
            ARRAY_PUSH(children, (pid_t)strtol(text, NULL, 10));
        if (file)
            fclose(file);
    }
    free(threads.items);
}
