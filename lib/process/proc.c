#include "lib/process/proc.h"

#include <stdlib.h>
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
            status.tgid = (pid_t)strtol(value, NULL, 10);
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
