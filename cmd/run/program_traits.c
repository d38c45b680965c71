#include "cmd/run/program_traits.h"

#include "lib/base/cleanup.h"
#include "lib/elf/elf_file.h"
#include "lib/process/maps.h"
#include "lib/process/proc.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <link.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>

enum { MAY_TRACE = 1, SANITIZED = 2, CHECKS_LEAKS = 4, WRITTEN_IN_GO = 8 };

struct file_traits {
    unsigned marks;
    uint64_t function_offsets[BREAKPOINT_COUNT];
};

static const char *const function_names[BREAKPOINT_COUNT] = {
    "ptrace", "exit", "__lsan_do_leak_check", "__lsan_do_recoverable_leak_check"};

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

/* These reach ptrace through a library. */
static const char *const tracers[] = {"lldb*", "eu-stack", NULL};
static const char *const tracers_that_bypass_libc[] = {"rr", "dlv", NULL};
static const char *const interpreters[] = {"python*", "pypy*", "ruby*", "luajit*", NULL};
static const char *const c_libraries[] = {"libc.so*", "libc-[0-9]*.so*", "ld-musl-*", NULL};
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

static void find_function_offsets(const struct elf_file *file, const char *table_name,
                                  uint64_t offsets[BREAKPOINT_COUNT])
{
    const struct elf_section *table = elf_file_section(file, table_name);
    ElfW(Sym) symbol;

    if (!table || table->link >= file->section_count ||
        table->stored.format.word_size != sizeof(long))
        return;
    struct bytes names = file->sections[table->link].stored;
    for (size_t at = 0; at + sizeof symbol <= bytes_left(&table->stored); at += sizeof symbol) {
        memcpy(&symbol, table->stored.at + at, sizeof symbol);
        if (!symbol.st_shndx || ELF64_ST_TYPE(symbol.st_info) != STT_FUNC)
            continue;
        for (size_t i = 0; i < BREAKPOINT_COUNT; i++) {
            size_t size = strlen(function_names[i]) + 1;
            if (symbol.st_name + size > bytes_left(&names) ||
                memcmp(names.at + symbol.st_name, function_names[i], size) != 0)
                continue;
            struct bytes code = elf_file_bytes_at(file, symbol.st_value);
            offsets[i] = bytes_left(&code) ? (uint64_t)(code.at - file->bytes.at) : 0;
        }
    }
}

static struct file_traits read_file_traits(const char *path)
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
    struct file_traits traits = {marks |
                                 (elf_file_section(file, ".go.buildinfo") ? WRITTEN_IN_GO : 0)};
    if (marks) {
        find_function_offsets(file, ".dynsym", traits.function_offsets);
        find_function_offsets(file, ".symtab", traits.function_offsets);
    }
    elf_file_destroy(file);
    return traits;
}

static struct file_traits file_traits_of(const char *path, const struct stat *status)
{
    /* A build runs the same few programs over and over. */
    static struct {
        struct stat status;
        struct file_traits traits;
    } known[64];
    __auto_type entry = &known[status->st_ino % LENGTH(known)];

    if (entry->status.st_ino != status->st_ino || entry->status.st_dev != status->st_dev ||
        memcmp(&entry->status.st_ctim, &status->st_ctim, sizeof status->st_ctim) != 0) {
        entry->status = *status;
        entry->traits = read_file_traits(path);
    }
    return entry->traits;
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
            marks |= file_traits_of(path, &status).marks;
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
    unsigned marks = apply_environment(pid, file_traits_of(program.text, &status).marks);
    const char *name = basename(path);
    bool traces_without_libc = matches_any(tracers_that_bypass_libc, name);

    return (struct program_traits){
        .is_privileged = is_privileged,
        .lost_privileges = is_privileged && lost_privileges(pid, &status, has_capabilities),
        .may_trace = marks & MAY_TRACE || traces_without_libc || matches_any(tracers, name),
        .is_interpreter = matches_any(interpreters, name),
        .bypasses_libc = marks & WRITTEN_IN_GO || traces_without_libc,
        .is_sanitized = marks & SANITIZED,
        .checks_leaks = marks & CHECKS_LEAKS,
    };
}

static bool read_code_mapping(FILE *maps, struct mapping *mapping)
{
    char line[PATH_MAX + 128];

    while (maps && fgets(line, sizeof line, maps))
        if (maps_next(&(const char *){line}, mapping) && mapping->flags & PF_X &&
            *mapping->path == '/')
            return true;
    return false;
}

void program_find_functions(pid_t pid, const char *path, uint64_t addresses[BREAKPOINT_COUNT])
{
    AUTO_FILE FILE *maps = proc_open(pid, "maps");
    char file[sizeof(struct proc_path) + PATH_MAX];
    struct stat status;

    memset(addresses, 0, BREAKPOINT_COUNT * sizeof *addresses);
    for (struct mapping mapping; read_code_mapping(maps, &mapping);) {
        bool is_libc = matches_any(c_libraries, basename(mapping.path));
        snprintf(file, sizeof file, "%s%s", proc_path(pid, "root").text, mapping.path);
        if ((!is_libc && strcmp(mapping.path, path) != 0 &&
             !matches_any(leak_checkers, basename(mapping.path))) ||
            stat(file, &status) != 0 || !S_ISREG(status.st_mode))
            continue;
        struct file_traits traits = file_traits_of(file, &status);
        for (size_t i = 0; i < BREAKPOINT_COUNT; i++) {
            uint64_t distance = traits.function_offsets[i] - mapping.offset;
            /* A sanitizer's function of the same name only wraps libc's. */
            if (traits.function_offsets[i] && distance < mapping.end - mapping.start &&
                (is_libc || !addresses[i]))
                addresses[i] = mapping.start + distance;
        }
    }
}

bool program_is_outside_libc(pid_t pid, uint64_t address)
{
    AUTO_FILE FILE *maps = proc_open(pid, "maps");
    bool has_libc = false;

    for (struct mapping mapping; read_code_mapping(maps, &mapping);)
        if (matches_any(c_libraries, basename(mapping.path))) {
            if (address >= mapping.start && address < mapping.end)
                return false;
            has_libc = true;
        }
    return has_libc;
}
