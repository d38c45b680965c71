#include "cmd/run/program_traits.h"

#include "lib/base/cleanup.h"
#include "lib/elf/elf_file.h"
#include "lib/process/proc.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>

enum { MAY_TRACE = 1, SANITIZED = 2, CHECKS_LEAKS = 4 };

/* Whole names, with the zero that ends each. A linker may keep one as the tail of another. */
#define NAME(text) text, sizeof(text)
static const struct {
    const char *text;
    size_t size;
    unsigned marks;
} marked_symbols[] = {
    {NAME("ptrace"), MAY_TRACE},
    {NAME("__asan_init"), SANITIZED | CHECKS_LEAKS},
    {NAME("__hwasan_init"), SANITIZED | CHECKS_LEAKS},
    {NAME("__lsan_init"), SANITIZED | CHECKS_LEAKS},
    {NAME("__lsan_is_turned_off"), SANITIZED | CHECKS_LEAKS},
    {"liblsan.so", sizeof "liblsan.so" - 1, SANITIZED | CHECKS_LEAKS},
    {NAME("__tsan_init"), SANITIZED},
    {NAME("__sanitizer_set_death_callback"), SANITIZED},
};

/* These reach ptrace through a library, or make the call themselves. */
static const char *const tracers[] = {"gdb",    "gdb-*", "gdbserver", "lldb*",    "strace",
                                      "ltrace", "rr",    "dlv",       "eu-stack", NULL};
static const char *const leak_checkers[] = {"libasan.so*", "liblsan.so*", "libhwasan.so*",
                                            "libclang_rt.*asan*.so", NULL};

static bool matches_any(const char *const *patterns, const char *name)
{
    while (*patterns && fnmatch(*patterns, name, 0) != 0)
        patterns++;
    return *patterns;
}

static bool section_has(const struct elf_section *section, const char *text, size_t size)
{
    return section && memmem(section->stored.at, bytes_left(&section->stored), text, size);
}

static unsigned read_marks(const char *path)
{
    struct elf_file *file = elf_file_open(open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    const struct elf_section *names = elf_file_section(file, ".dynstr");
    unsigned marks = 0;

    if (!names)
        names = elf_file_section(file, ".strtab");
    for (size_t i = 0; i < LENGTH(marked_symbols); i++)
        if (section_has(names, marked_symbols[i].text, marked_symbols[i].size))
            marks |= marked_symbols[i].marks;
    /* gcc's -static-libasan exports only the functions that it wraps, ptrace among them. */
    if (marks == MAY_TRACE && section_has(elf_file_section(file, ".rodata"), NAME("ASAN_OPTIONS")))
        marks |= SANITIZED | CHECKS_LEAKS;
    elf_file_destroy(file);
    return marks;
}

static unsigned marks_of_file(const char *path, const struct stat *status)
{
    /* A build runs the same few programs over and over. */
    static struct {
        struct stat status;
        unsigned marks;
    } known[64];
    __auto_type entry = &known[status->st_ino % LENGTH(known)];

    if (entry->status.st_ino != status->st_ino || entry->status.st_dev != status->st_dev ||
        memcmp(&entry->status.st_ctim, &status->st_ctim, sizeof status->st_ctim) != 0) {
        entry->status = *status;
        entry->marks = read_marks(path);
    }
    return entry->marks;
}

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
            marks |= marks_of_file(path, &status);
        else if (matches_any(leak_checkers, basename(name)))
            marks |= SANITIZED | CHECKS_LEAKS;
    }
    return marks;
}

/* The last setting counts. Returns `otherwise` if there is none. */
static bool detects_leaks(const char *options, bool otherwise)
{
    static const char flag[] = "detect_leaks=";

    for (const char *at = options; (at = strstr(at, flag));) {
        at += strlen(flag);
        otherwise = *at == '1' || *at == 't' || *at == 'y';
    }
    return otherwise;
}

static unsigned apply_environment(pid_t pid, unsigned marks)
{
    AUTO_FILE FILE *environment = proc_open(pid, "environ");
    AUTO_FREE char *variable = NULL;
    size_t capacity = 0;
    bool by_asan = true, by_lsan = true, is_set_by_lsan = false;

    while (environment && getdelim(&variable, &capacity, '\0', environment) > 0) {
        char *value = strchrnul(variable, '=');
        if (*value)
            *value++ = '\0';
        if (strcmp(variable, "LD_PRELOAD") == 0) {
            marks |= marks_of_preloads(pid, value);
        } else if (strcmp(variable, "ASAN_OPTIONS") == 0) {
            by_asan = detects_leaks(value, true);
        } else if (strcmp(variable, "LSAN_OPTIONS") == 0) {
            by_lsan = detects_leaks(value, true);
            is_set_by_lsan = by_lsan == detects_leaks(value, false);
        }
    }
    return (is_set_by_lsan ? by_lsan : by_asan) ? marks : marks & ~(unsigned)CHECKS_LEAKS;
}

/* Alone, would it have had privileges that it lacks now? */
static bool lost_privileges(pid_t pid, const struct stat *program, bool has_capabilities)
{
    AUTO_FILE FILE *status = proc_open(pid, "status");
    struct statvfs mount;
    char line[256];
    bool lacks_any = has_capabilities && geteuid() != 0;

    while (status && fgets(line, sizeof line, status)) {
        char *second;
        unsigned long first = strtoul(line + strcspn(line, "\t"), &second, 10),
                      effective = strtoul(second, NULL, 10);
        if (strncmp(line, "Uid:", 4) == 0)
            lacks_any |= program->st_mode & S_ISUID && effective != program->st_uid;
        else if (strncmp(line, "Gid:", 4) == 0)
            lacks_any |= program->st_mode & S_ISGID && effective != program->st_gid;
        else if (strncmp(line, "NoNewPrivs:", 11) == 0 && first)
            return false;
    }
    return lacks_any &&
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
    unsigned marks = apply_environment(pid, marks_of_file(program.text, &status));

    return (struct program_traits){
        .is_privileged = is_privileged,
        .lost_privileges = is_privileged && lost_privileges(pid, &status, has_capabilities),
        .may_trace = marks & MAY_TRACE || matches_any(tracers, basename(path)),
        .is_sanitized = marks & SANITIZED,
        .checks_leaks = marks & CHECKS_LEAKS,
    };
}
