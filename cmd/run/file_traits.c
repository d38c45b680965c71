#include "cmd/run/file_traits.h"

#include "cmd/run/tracees.h"
#include "lib/base/cleanup.h"
#include "lib/base/known_code.h"
#include "lib/base/libc_names.h"
#include "lib/process/proc.h"

#include <fcntl.h>

/* Whole names, with the zero that ends each. A linker may keep one as the tail of another. */
#define NAME(text) text, sizeof(text)
#define PREFIX(text) text, sizeof(text) - 1
static const struct {
    const char *text;
    size_t size;
    unsigned marks;
} marked_symbols[] = {
    {NAME("ptrace"), MAY_TRACE},
    {NAME("dlopen"), LOADS_LIBRARIES},
    {PREFIX("san.so"), SANITIZED},
    {PREFIX("libclang_rt."), SANITIZED},
    {NAME("__ubsan_handle_type_mismatch_minimal"), MINIMAL_SANITIZER},
    {PREFIX("ubsan_minimal"), MINIMAL_SANITIZER},
};

bool name_is_sanitizer(const char *name)
{
    return library_of_code(name, NULL, NULL) == LIBRARY_SANITIZER;
}

static bool section_has(const struct elf_section *section, const char *text, size_t size)
{
    return section && memmem(section->stored.at, bytes_left(&section->stored), text, size);
}

static unsigned read_marks(const struct elf_file *file)
{
    const struct elf_section *imports = elf_file_section(file, ".dynstr"),
                             *names = imports ?: elf_file_section(file, ".strtab");
    unsigned marks = elf_file_section(file, ".go.buildinfo") ? WRITTEN_IN_GO : 0;

    for (size_t i = 0; i < LENGTH(marked_symbols); i++)
        if (section_has(names, marked_symbols[i].text, marked_symbols[i].size))
            marks |= marked_symbols[i].marks;
    /* gcc's static runtimes export no name of their own, but every runtime has this text. */
    if ((imports ? section_has(imports, NAME("dl_iterate_phdr")) : !(marks & WRITTEN_IN_GO)) &&
        section_has(elf_file_section(file, ".rodata"), NAME("SanitizerTool")))
        marks |= SANITIZED | HOLDS_SANITIZER;
    return marks | (imports ? 0 : HOLDS_LIBC) |
           (file && elf_layout_find(&file->layout, PT_INTERP) ? HAS_LOADER : 0);
}

static bool has_site(const struct code_sites *sites, enum site_kind kind)
{
    for (size_t i = 0; i < sites->count; i++)
        if (sites->items[i].kind == kind)
            return true;
    return false;
}

static struct file_traits read_file_traits(const char *path, const char *name)
{
    struct elf_file *file = elf_file_open(open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    struct file_traits traits = {read_marks(file)};
    bool holds_libc = path_is_libc(name) ||
                      (traits.marks & (MAY_TRACE | HAS_LOADER | WRITTEN_IN_GO)) == MAY_TRACE;

    code_sites_find(file,
                    traits.marks & HOLDS_SANITIZER
                        ? SITES_OF_SANITIZER
                        : (holds_libc ? SITE_PTRACE : 0) | (path_is_loader(name) ? SITE_LOADER : 0),
                    &traits.sites);
    /* A leak check fails under a tracer that misses it. With no sites, every call is watched. */
    if (traits.marks & HOLDS_SANITIZER && !has_site(&traits.sites, SITE_CLONE) &&
        section_has(elf_file_section(file, ".rodata"), PREFIX("detected memory leaks")))
        traits.sites.count = 0;
    elf_file_destroy(file);
    return traits;
}

struct file_traits file_traits_of(const char *path, const char *name, const struct stat *status)
{
    /* A build runs the same few programs over and over. */
    static struct {
        ino_t inode;
        dev_t device;
        struct timespec changed;
        struct file_traits traits;
    } known[1021];
    __auto_type entry = &known[status->st_ino % LENGTH(known)];

    if (entry->inode != status->st_ino || entry->device != status->st_dev ||
        memcmp(&entry->changed, &status->st_ctim, sizeof status->st_ctim) != 0)
        *entry = (__typeof__(*entry)){status->st_ino, status->st_dev, status->st_ctim,
                                      read_file_traits(path, name)};
    return entry->traits;
}

bool read_code_mapping(FILE *maps, struct mapping *mapping)
{
    char line[PATH_MAX + 128];

    while (maps && fgets(line, sizeof line, maps))
        if (maps_next(&(const char *){line}, mapping) && mapping->flags & PF_X &&
            *mapping->path == '/')
            return true;
    return false;
}

struct file_traits file_traits_of_mapping(pid_t pid, const char *program,
                                          const struct mapping *mapping)
{
    char path[sizeof(struct proc_path) + PATH_MAX];
    bool is_program = strcmp(mapping->path, program) == 0; /* and so to be had even if deleted */
    struct stat status;

    snprintf(path, sizeof path, "%s%s", proc_path(pid, is_program ? "exe" : "root").text,
             is_program ? "" : mapping->path);
    return stat(path, &status) == 0 && S_ISREG(status.st_mode)
               ? file_traits_of(path, basename(mapping->path), &status)
               : (struct file_traits){0};
}

unsigned file_marks_at(pid_t pid, uint64_t address)
{
    AUTO_FILE FILE *maps = proc_open(pid, "maps");
    char program[PATH_MAX];

    for (struct mapping mapping; read_code_mapping(maps, &mapping);)
        if (address >= mapping.start && address < mapping.end)
            return file_traits_of_mapping(pid, program_of(pid, program), &mapping).marks;
    return 0;
}
