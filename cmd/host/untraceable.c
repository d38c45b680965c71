#include "cmd/host/untraceable.h"

#include "lib/modules/elf_file.h"
#include "lib/process/proc.h"
#include "report/cleanup.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <sys/xattr.h>

static const char SANITIZED[] = "LeakSanitizer cannot run beneath a tracer",
                  TRACES[] = "it traces processes itself";

static bool is_privileged(pid_t pid, struct stat *status)
{
    return stat(proc_path(pid, "exe").text, status) == 0 &&
           (status->st_mode & (S_ISUID | S_ISGID) ||
            getxattr(proc_path(pid, "exe").text, "security.capability", NULL, 0) > 0);
}

bool lost_privileges(pid_t pid)
{
    struct stat status;
    return geteuid() != 0 && is_privileged(pid, &status);
}

static const char *reason_in_imports(pid_t pid)
{
#define NAME(text) text, sizeof(text) - 1
    static const struct {
        const char *text;
        size_t size;
        const char *reason;
    } marks[] = {{NAME("__asan_init"), SANITIZED},
                 {NAME("__hwasan_init"), SANITIZED},
                 {NAME("__lsan_"), SANITIZED},
                 {NAME("liblsan.so"), SANITIZED},
                 {NAME("\0ptrace\0"), TRACES}};
    struct elf_file *file = elf_file_open(open(proc_path(pid, "exe").text, O_RDONLY | O_CLOEXEC));
    const struct elf_section *names = elf_file_section(file, ".dynstr");
    const char *reason = NULL;

    for (size_t i = 0; names && !reason && i < LENGTH(marks); i++)
        reason = memmem(names->stored.at, bytes_left(&names->stored), marks[i].text, marks[i].size)
                     ? marks[i].reason
                     : NULL;
    elf_file_destroy(file);
    return reason;
}

static bool environment_has(pid_t pid, const char *pattern)
{
    AUTO_FILE FILE *environment = proc_open(pid, "environ");
    AUTO_FREE char *variable = NULL;
    size_t capacity = 0;

    while (environment && getdelim(&variable, &capacity, '\0', environment) > 0)
        if (fnmatch(pattern, variable, 0) == 0)
            return true;
    return false;
}

const char *untraceable_reason(pid_t pid, const char *path)
{
    /* These reach ptrace through a library, or are static. */
    static const char *const tracers[] = {"gdb",    "gdb-*", "gdbserver", "lldb*",   "strace",
                                          "ltrace", "rr",    "dlv",       "eu-stack"};
    /* A build runs the same few programs over and over. */
    static struct {
        struct stat status;
        const char *reason;
    } known[64];
    struct stat status = {0};

    if (is_privileged(pid, &status))
        return "it runs with privileges of its own";
    if (!status.st_ino)
        return "its program cannot be read";
    for (size_t i = 0; i < LENGTH(tracers); i++)
        if (fnmatch(tracers[i], basename(path), 0) == 0)
            return TRACES;
    __auto_type entry = &known[status.st_ino % LENGTH(known)];
    if (entry->status.st_ino != status.st_ino || entry->status.st_dev != status.st_dev ||
        memcmp(&entry->status.st_ctim, &status.st_ctim, sizeof status.st_ctim) != 0) {
        entry->status = status;
        entry->reason = reason_in_imports(pid);
    }
    const char *reason = entry->reason                                  ? entry->reason
                         : environment_has(pid, "LD_PRELOAD=*[al]san*") ? SANITIZED
                                                                        : NULL;
    return reason == SANITIZED && environment_has(pid, "[AL]SAN_OPTIONS=*detect_leaks=0*") ? NULL
                                                                                           : reason;
}
