#include "cmd/symbols/inspect.h"

#include "lib/base/error.h"
#include "lib/files/image.h"

#include <errno.h>
#include <fcntl.h>

static void cleanup_elf_file(struct elf_file **file)
{
    elf_file_destroy(*file);
}

/* Section headers come last in a file, so they are the first thing that a cut one lacks. */
static bool is_cut_short(const struct elf_file *file)
{
    size_t word_size = file->bytes.format.word_size;
    struct bytes header = bytes_from(file->bytes, EI_NIDENT + 8 + 2 * word_size);

    if (bytes_word(&header) && !file->section_count)
        return true;
    for (size_t i = 0; i < file->section_count; i++) {
        const struct elf_section *section = &file->sections[i];
        if (section->type != SHT_NOBITS && section->type != SHT_NULL && section->size &&
            !bytes_left(&section->stored))
            return true;
    }
    return false;
}

/* A debug file keeps the program headers of its binary, and so may seem to have its segments. */
static bool has_code(const struct elf_file *file)
{
    for (size_t i = 0; i < file->section_count; i++)
        if (file->sections[i].flags & SHF_EXECINSTR && bytes_left(&file->sections[i].stored))
            return true;
    for (size_t i = 0; !file->section_count && i < file->layout.count; i++) {
        const struct elf_segment *load = &file->layout.segments[i];
        struct bytes held = elf_file_bytes_at(file, load->address);
        if (load->type == PT_LOAD && load->flags & PF_X && load->file_size &&
            bytes_left(&held) == load->file_size)
            return true;
    }
    return false;
}

/* A dwz file may hold nothing but strings. */
static bool has_dwarf(const struct elf_file *file)
{
    return elf_file_section(file, ".debug_info") ||
           (!file->layout.count && elf_file_section(file, ".debug_str"));
}

bool build_file_inspect(int fd, struct build_file *file, char supplement_path[PATH_MAX],
                        struct inquest_error *error)
{
    CLEANUP(cleanup_elf_file) struct elf_file *elf = elf_file_open(fcntl(fd, F_DUPFD_CLOEXEC, 0));
    const char *path;

    *file = (struct build_file){0};
    if (!elf)
        return errno == ENOEXEC
                   ? error_set(error, INQUEST_ERROR_DAMAGED, "is no program, library or debug file")
                   : error_set(error, INQUEST_ERROR_SYSTEM, "cannot be read: %m");
    if (is_cut_short(elf))
        return error_set(error, INQUEST_ERROR_DAMAGED, "is cut short, or damaged");

    const char *id = elf->identity.build_id ?: supplement_checksum(elf, &elf->arena);
    const char *supplement = has_dwarf(elf) ? supplement_link(elf, &elf->arena, &path) : NULL;
    if (!is_build_id(id))
        return error_set(error, INQUEST_ERROR_UNSUPPORTED,
                         "has no build-id; link it with -Wl,--build-id");
    snprintf(file->id, sizeof file->id, "%s", id);
    if (is_build_id(supplement)) {
        snprintf(file->supplement, sizeof file->supplement, "%s", supplement);
        snprintf(supplement_path, PATH_MAX, "%s", path);
    }
    file->contents = (has_code(elf) ? HAS_CODE : 0) |
                     (elf_file_section(elf, ".symtab") ? HAS_SYMBOLS : 0) |
                     (has_dwarf(elf) ? HAS_DWARF | (*file->supplement ? 0 : HAS_WHOLE_DWARF) : 0);
    return file->contents ||
           error_set(error, INQUEST_ERROR_UNSUPPORTED, "has no code, symbols or DWARF");
}
