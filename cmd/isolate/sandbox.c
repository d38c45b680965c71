#include "cmd/isolate/sandbox.h"

#include "lib/base/cleanup.h"
#include "lib/base/error.h"
#include "lib/process/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <linux/landlock.h>
#include <sched.h>
#include <seccomp.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

/* System calls that are allowed with any arguments. They are listed by name, since not every
 * architecture has every one. */
static const char allowed_calls[] =
    "read pread64 readv write pwrite64 writev lseek _llseek close dup dup3 poll ppoll ppoll_time64 "
    "sendmsg recvmsg "
    "fstat fstat64 stat stat64 lstat lstat64 newfstatat fstatat64 statx fstatfs fstatfs64 "
    "faccessat faccessat2 readlink readlinkat getdents64 getcwd "
    "brk mmap mmap2 mremap munmap mprotect madvise "
    "futex futex_time64 set_robust_list rseq sched_getaffinity sched_yield wait4 exit exit_group "
    "rt_sigaction rt_sigprocmask rt_sigreturn sigreturn sigaltstack setitimer restart_syscall "
    "clock_gettime clock_gettime64 gettimeofday getrandom getrlimit ugetrlimit "
    "getpid gettid getuid getuid32 geteuid geteuid32 getgid getgid32 getegid getegid32";

static bool set_hard_limit(int resource, uint64_t value)
{
    struct rlimit limit;

    if (getrlimit(resource, &limit) != 0)
        return false;
    limit.rlim_cur = limit.rlim_max = MIN(limit.rlim_max, value);
    return setrlimit(resource, &limit) == 0;
}

static uint64_t data_in_use(void)
{
    enum { DATA_COLUMN = 6 };
    AUTO_FILE FILE *file = proc_open(getpid(), "statm");
    char line[160], *rest = file ? fgets(line, sizeof line, file) : NULL;
    uint64_t pages = 0;

    for (int column = 1; rest && column <= DATA_COLUMN; column++)
        pages = strtoull(rest, &rest, 10);
    return pages * (uint64_t)getpagesize();
}

/* Memory is limited by RLIMIT_DATA: RLIMIT_AS would count the files that are mapped to be read. */
static bool set_limits(const struct sandbox *sandbox)
{
    /* Each debug file in use stays open, so the limit on open files goes up to its maximum. */
    return set_hard_limit(RLIMIT_NOFILE, UINT64_MAX) &&
           set_hard_limit(RLIMIT_CPU, sandbox->cpu_seconds) &&
           set_hard_limit(RLIMIT_DATA, data_in_use() + ((uint64_t)sandbox->memory_mib << 20));
}

/* Only the effective ids, which decide what can be read, become the reader's. With the real or
 * saved ones, that user could stop this process, and so hold up every later crash. */
static bool change_identity(const struct identity *reader)
{
    return setgroups(reader->group_count, reader->groups) == 0 &&
           setresgid(NOBODY, reader->gid, NOBODY) == 0 &&
           setresuid(NOBODY, reader->uid, NOBODY) == 0;
}

static bool drop_capabilities(void)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};

    return syscall(SYS_capset, &header, none) == 0;
}

static bool allow_if(scmp_filter_ctx filter, int call, unsigned argument, uint64_t mask,
                     uint64_t value)
{
    struct scmp_arg_cmp test = {argument, SCMP_CMP_MASKED_EQ, mask, value};

    return seccomp_rule_add_array(filter, SCMP_ACT_ALLOW, call, 1, &test) == 0;
}

static bool allow_by_arguments(scmp_filter_ctx filter)
{
    const uint64_t writing = O_ACCMODE | O_CREAT | O_TRUNC;
    const uint64_t namespaces = CLONE_NEWNS | CLONE_NEWCGROUP | CLONE_NEWUTS | CLONE_NEWIPC |
                                CLONE_NEWUSER | CLONE_NEWPID | CLONE_NEWNET;
    static const int commands[] = {F_DUPFD_CLOEXEC, F_GETFD, F_SETFD, F_GETFL};
    unsigned clone_flags = seccomp_arch_native() == SCMP_ARCH_S390X;
    bool ok = true;

    for (size_t i = 0; i < LENGTH(commands); i++)
        ok &= allow_if(filter, SCMP_SYS(fcntl), 1, UINT32_MAX, commands[i]) &&
              allow_if(filter, SCMP_SYS(fcntl64), 1, UINT32_MAX, commands[i]);
    return ok && allow_if(filter, SCMP_SYS(open), 1, writing, O_RDONLY) &&
           allow_if(filter, SCMP_SYS(openat), 2, writing, O_RDONLY) &&
           allow_if(filter, SCMP_SYS(clone), clone_flags, namespaces | CLONE_PARENT, 0) &&
           allow_if(filter, SCMP_SYS(prctl), 0, UINT32_MAX, PR_SET_PDEATHSIG) &&
           seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(prlimit64), 1,
                            SCMP_A2(SCMP_CMP_EQ, 0)) == 0;
}

static bool allow_listed_calls(scmp_filter_ctx filter)
{
    char names[sizeof allowed_calls], *rest = names;
    bool ok = true;

    memcpy(names, allowed_calls, sizeof names);
    for (const char *name; (name = strsep(&rest, " "));) {
        int call = seccomp_syscall_resolve_name(name);
        ok &= call == __NR_SCMP_ERROR || seccomp_rule_add(filter, SCMP_ACT_ALLOW, call, 0) == 0;
    }
    return ok;
}

/* seccomp cannot see openat2's flags, so Landlock forbids writing, if the kernel has it. */
static void restrict_files(const char *const *readable_folders)
{
    enum { TRUNCATE = 1 << 14, VERSION_WITH_TRUNCATE = 3 };
    const uint64_t reading =
        readable_folders ? LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR : 0;
    long version = syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
    struct landlock_ruleset_attr rules = {reading | LANDLOCK_ACCESS_FS_WRITE_FILE |
                                          LANDLOCK_ACCESS_FS_MAKE_REG |
                                          (version >= VERSION_WITH_TRUNCATE ? TRUNCATE : 0)};
    AUTO_CLOSE int ruleset = (int)syscall(SYS_landlock_create_ruleset, &rules, sizeof rules, 0);

    for (; ruleset >= 0 && readable_folders && *readable_folders; readable_folders++) {
        AUTO_CLOSE int folder = open(*readable_folders, O_PATH | O_DIRECTORY | O_CLOEXEC);
        syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH,
                &(struct landlock_path_beneath_attr){reading, folder}, 0);
    }
    if (ruleset >= 0 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0)
        syscall(SYS_landlock_restrict_self, ruleset, 0);
}

static bool filter_calls(const struct sandbox *sandbox)
{
    /* With ENOSYS, libc falls back from clone3, whose flags a filter cannot see, to clone. */
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(ENOSYS));

    restrict_files(sandbox->readable_folders);
    bool ok = filter && allow_listed_calls(filter) && allow_by_arguments(filter) &&
              (!sandbox->with_openat2 ||
               seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(openat2), 0) == 0) &&
              seccomp_load(filter) == 0;
    seccomp_release(filter);
    return ok;
}

bool sandbox_enter(const struct sandbox *sandbox, struct inquest_error *error)
{
    bool is_root = geteuid() == 0;
    const char *step = NULL;

    if (!set_limits(sandbox))
        step = "set limits";
    else if (is_root && sandbox->root >= 0 && (fchdir(sandbox->root) != 0 || chroot(".") != 0))
        step = "enter the process's root";
    else if ((is_root && !change_identity(&sandbox->reader)) || !drop_capabilities())
        step = "give up privileges";
    /* These come after the change of identity, which resets both. */
    else if (prctl(PR_SET_DUMPABLE, 0) != 0 || prctl(PR_SET_PDEATHSIG, SIGKILL) != 0)
        step = "forbid its own core dump";
    else if (!filter_calls(sandbox))
        step = "load its seccomp filter";
    return !step || error_set(error, INQUEST_ERROR_SYSTEM, "the sandbox cannot %s: %m", step);
}
