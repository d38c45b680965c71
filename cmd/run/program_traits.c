#include "cmd/run/program_traits.h"

#include "cmd/run/file_traits.h"
#include "lib/base/cleanup.h"
#include "lib/base/known_code.h"
#include "lib/base/text.h"
#include "lib/process/proc.h"

#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

/* These reach ptrace through a library. */
static const char *const tracers[] = {"lldb*", "eu-stack", NULL};
static const char *const tracers_that_bypass_libc[] = {"rr", "dlv", NULL};
static const char *const interpreters[] = {"python*", "pypy*", "ruby*", "luajit*", NULL};
/* These load native modules too. */
static const char *const module_hosts[] = {"lua*", "perl*",   "php*",   "node", "java",
                                           "R",    "sqlite3", "tclsh*", NULL};
/* These can load modules, but hardly ever do, and a build starts them thousands of times. */
static const char *const script_runners[] = {"bash", "make", NULL};
static const char *const system_folders[] = {
    "/usr/bin/*", "/usr/sbin/*", "/usr/lib/*", "/usr/libexec/*", "/bin/*", "/sbin/*", NULL};

/* Only the loader knows where it will find a library that is given without a folder. */
static unsigned marks_of_preloads(pid_t pid, char *list)
{
    char path[PATH_MAX];
    struct stat status;
    unsigned marks = 0;

    for (const char *name; (name = strtok_r(list, ": ", &list));) {
        snprintf(path, sizeof path, "%s/%s", proc_path(pid, *name == '/' ? "root" : "cwd").text,
                 name);
        if (strchr(name, '/') && stat(path, &status) == 0 && S_ISREG(status.st_mode))
            marks |= file_traits_of(path, basename(name), &status).marks & (SANITIZED | MAY_TRACE);
        else if (name_is_sanitizer(name))
            marks |= SANITIZED;
    }
    return marks;
}

static unsigned marks_of_environment(pid_t pid)
{
    static const char preload[] = "LD_PRELOAD=";
    AUTO_FILE FILE *environment = proc_open(pid, "environ");
    AUTO_FREE char *variable = NULL;
    size_t capacity = 0;

    while (environment && getdelim(&variable, &capacity, '\0', environment) > 0)
        if (text_starts_with(variable, preload))
            return marks_of_preloads(pid, variable + strlen(preload));
    return 0;
}

/* With no tracer, would the process have had privileges that it lacks now? */
static bool lost_privileges(pid_t pid, const struct stat *program, bool has_capabilities)
{
    struct proc_status status = proc_status(pid);
    struct statvfs mount;
    bool lacks_any = (has_capabilities && geteuid() != 0) ||
                     (program->st_mode & S_ISUID && status.uids[ID_EFFECTIVE] != program->st_uid) ||
                     (program->st_mode & S_ISGID && status.gids[ID_EFFECTIVE] != program->st_gid);

    return lacks_any && !status.no_new_privileges &&
           !(statvfs(proc_path(pid, "exe").text, &mount) == 0 && mount.f_flag & ST_NOSUID);
}

struct program_traits program_traits_of(pid_t pid, const char *path)
{
    struct proc_path program = proc_path(pid, "exe");
    struct stat status;

    if (stat(program.text, &status) != 0)
        return (struct program_traits){.is_unreadable = true};
    bool has_capabilities = getxattr(program.text, "security.capability", NULL, 0) > 0,
         is_privileged = has_capabilities || status.st_mode & (S_ISUID | S_ISGID);
    const char *name = basename(path);
    unsigned marks = file_traits_of(program.text, name, &status).marks;
    bool traces_without_libc = text_matches_any(name, tracers_that_bypass_libc);
    bool is_interpreter = text_matches_any(name, interpreters),
         loads_libraries =
             marks & LOADS_LIBRARIES || is_interpreter || text_matches_any(name, module_hosts);

    if (marks & HAS_LOADER)
        marks |= marks_of_environment(pid);
    return (struct program_traits){
        .is_privileged = is_privileged,
        .lost_privileges = is_privileged && lost_privileges(pid, &status, has_capabilities),
        .may_trace = marks & MAY_TRACE || traces_without_libc || text_matches_any(name, tracers),
        .is_interpreter = is_interpreter,
        .bypasses_libc = marks & WRITTEN_IN_GO || traces_without_libc,
        .is_sanitized = marks & SANITIZED,
        .has_minimal_sanitizer = marks & MINIMAL_SANITIZER,
        .has_loader = marks & HAS_LOADER,
        .loads_libraries = loads_libraries,
        .runs_only_system_code = (!loads_libraries || text_matches_any(name, script_runners)) &&
                                 text_matches_any(path, system_folders),
    };
}
