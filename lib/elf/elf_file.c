#include "lib/elf/elf_file.h"

#include "lib/base/cleanup.h"
#include "lib/base/io.h"
#include "lib/base/shortage.h"
#include "lib/base/text.h"
#include "lib/elf/file_stamp.h"
#include "notes/note.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>

enum { MAX_BUILD_ID_SIZE = 64, COMPRESS_ZSTD = 2 };
static const uint32_t NOTE_PACKAGE = 0xcafe1a7e;

const char *build_id_text(struct bytes id, struct arena *arena)
{
    size_t size = bytes_left(&id);
    char *text = size && size <= MAX_BUILD_ID_SIZE ? arena_allocate(arena, 2 * size + 1, 1) : NULL;

    if (text)
        bytes_to_hex(id.at, size, text);
    return text;
}

void elf_identity_parse(struct bytes notes, uint64_t alignment, struct arena *arena,
                        struct elf_identity *identity)
{
    struct note note;

    while (note_next(&notes, alignment == 8 ? 8 : 4, &note))
        if (note_is(&note, "GNU", NT_GNU_BUILD_ID))
            identity->build_id = build_id_text(note.body, arena);
        else if (note_is(&note, "FDO", NOTE_PACKAGE))
            identity->package = arena_copy(arena, note.body.at, bytes_left(&note.body));
}

static struct bytes file_slice(const struct elf_file *file, uint64_t offset, uint64_t size)
{
    struct bytes rest = bytes_from(file->bytes, offset);
    return bytes_take(&rest, size);
}

static void read_compression(struct elf_file *file, struct elf_section *section)
{
    struct bytes *stored = &section->stored;
    size_t word_size = stored->format.word_size;

    if (section->flags & SHF_COMPRESSED) {
        uint32_t type = bytes_u32(stored);
        bytes_skip(stored, word_size - 4);
        section->size = bytes_word(stored);
        bytes_word(stored); /* the alignment */
        section->compression = type == ELFCOMPRESS_ZLIB ? COMPRESSION_ZLIB
                               : type == COMPRESS_ZSTD  ? COMPRESSION_ZSTD
                                                        : COMPRESSION_UNKNOWN;
    } else if (text_starts_with(section->name, ".zdebug")) {
        /* The older GNU form: "ZLIB", and the size in big-endian. */
        struct bytes header = bytes_from(bytes_take(stored, 12), 4);
        header.format.big_endian = true;
        section->size = bytes_unsigned(&header, 8);
        section->compression = COMPRESSION_ZLIB;
        const char *name = arena_format(&file->arena, ".%s", section->name + 2);
        section->name = name ? name : "";
    }
}

static void read_section(struct elf_file *file, const GElf_Shdr *header, struct bytes names,
                         struct elf_section *section)
{
    names = bytes_from(names, header->sh_name);
    *section = (struct elf_section){
        .name = bytes_string(&names),
        .type = header->sh_type,
        .link = header->sh_link,
        .flags = header->sh_flags,
        .address = header->sh_addr,
        .size = header->sh_size,
        .stored = file_slice(file, header->sh_offset,
                             header->sh_type == SHT_NOBITS ? 0 : header->sh_size),
    };
    read_compression(file, section);
    if (section->flags & SHF_EXECINSTR &&
        (!file->code_start || section->address < file->code_start))
        file->code_start = section->address;
    if (section->type == SHT_NOTE)
        elf_identity_parse(section->stored, header->sh_addralign, &file->arena, &file->identity);
}

static void cleanup_elf(Elf **elf)
{
    elf_end(*elf);
}

/* A file whose section headers are stripped or damaged is still good for its segments. */
static void read_sections(struct elf_file *file)
{
    CLEANUP(cleanup_elf) Elf *elf = elf_memory((char *)file->bytes.at, bytes_left(&file->bytes));
    size_t count, names_index;
    GElf_Shdr header;

    if (elf_getshdrnum(elf, &count) || elf_getshdrstrndx(elf, &names_index) ||
        !gelf_getshdr(elf_getscn(elf, names_index), &header))
        return;
    struct bytes names = file_slice(file, header.sh_offset, header.sh_size);
    struct elf_section *sections = arena_allocate(&file->arena, count, sizeof *sections);
    file->sections = sections;
    while (sections && file->section_count < count &&
           gelf_getshdr(elf_getscn(elf, file->section_count), &header))
        read_section(file, &header, names, &sections[file->section_count++]);
}

struct elf_file *elf_file_from_bytes(const uint8_t *data, size_t size)
{
    struct elf_file *file = calloc(1, sizeof *file);

    if (!file)
        return NULL;
    file->fd = -1;
    if (!elf_layout_parse(data, size, &file->arena, &file->layout)) {
        elf_file_destroy(file);
        return NULL;
    }
    file->bytes = bytes_over(data, size, file->layout.header.format);
    read_sections(file);
    for (size_t i = 0; i < file->layout.count && !file->identity.build_id; i++) {
        const struct elf_segment *segment = &file->layout.segments[i];
        struct bytes rest = bytes_from(file->bytes, segment->offset);
        if (segment->type == PT_NOTE)
            elf_identity_parse(bytes_take(&rest, MIN(bytes_left(&rest), elf_notes_extent(segment))),
                               segment->alignment, &file->arena, &file->identity);
    }
    return file;
}

/* So that nothing else is mapped: a data file or a core may not fit in the address space. */
static bool has_module_header(int fd, uint64_t offset)
{
    uint8_t head[sizeof(Elf64_Ehdr)];
    struct elf_header header;

    return elf_header_parse(head, read_at(fd, head, sizeof head, offset), &header) &&
           header.type != ET_CORE;
}

static struct elf_file *map_file(int fd, uint64_t offset, size_t size)
{
    /* The host's pages may be larger than those that the archive was aligned to. */
    size_t slack = offset % (size_t)getpagesize();
    uint8_t *data = mmap(NULL, slack + size, PROT_READ, MAP_PRIVATE, fd, (off_t)(offset - slack));

    if (data == MAP_FAILED)
        return NULL;
    errno = ENOEXEC; /* unless an allocation fails */
    struct elf_file *file = elf_file_from_bytes(data + slack, size);
    if (!file) {
        munmap(data, slack + size);
    } else if (!arena_adopt_mapping(&file->arena, data, slack + size)) {
        elf_file_destroy(file);
        return NULL;
    }
    return file;
}

static bool has_dwarf_to_map(const struct elf_file *file)
{
    return bytes_left(&file->bytes) >= WORTH_MAPPING &&
           (elf_file_section(file, ".debug_info") || elf_file_section(file, ".debug_info.dwo"));
}

struct elf_file *elf_file_open_packed(const struct inquest_packed_file *packed)
{
    shortage_check();
    errno = packed->size > SIZE_MAX / 2 ? EFBIG : ENOEXEC;
    struct elf_file *file = errno == ENOEXEC && has_module_header(packed->fd, packed->offset)
                                ? map_file(packed->fd, packed->offset, (size_t)packed->size)
                                : NULL;
    if (!file)
        return NULL;
    file->start_in_fd = packed->offset;
    file->stamp = (struct file_stamp){0, packed->digest, packed->size,
                                      (uint64_t)packed->modified * 1000000000};
    if (has_dwarf_to_map(file))
        file->fd = fcntl(packed->fd, F_DUPFD_CLOEXEC, 0);
    return file;
}

struct elf_file *elf_file_open_at(int given_fd, uint64_t offset)
{
    AUTO_CLOSE int fd = given_fd;
    struct stat status;

    shortage_check();
    if (fstat(fd, &status) || !S_ISREG(status.st_mode) || offset >= (uint64_t)status.st_size ||
        !has_module_header(fd, offset)) {
        errno = ENOEXEC;
        return NULL;
    }
    uint64_t size = (uint64_t)status.st_size - offset;
    errno = EFBIG;
    struct elf_file *file = size <= SIZE_MAX / 2 ? map_file(fd, offset, (size_t)size) : NULL;
    if (!file)
        return NULL;
    file->offset_in_archive = offset;
    file->stamp = file_stamp_of(&status);
    file->stamp.size = size;
    if (!offset && has_dwarf_to_map(file))
        file->fd = take_fd(&fd);
    return file;
}

struct elf_file *elf_file_open(int fd)
{
    return elf_file_open_at(fd, 0);
}

void elf_file_destroy(void *object)
{
    struct elf_file *file = object;

    if (!file)
        return;
    cleanup_close(&file->fd);
    arena_deinit(&file->arena);
    free(file);
}

const struct elf_file *elf_file_keep(struct elf_file *file, struct arena *arena)
{
    return file && arena_defer(arena, elf_file_destroy, file) ? file : NULL;
}

const struct elf_section *elf_file_section(const struct elf_file *file, const char *name)
{
    for (size_t i = 0; file && i < file->section_count; i++)
        if (bytes_left(&file->sections[i].stored) && strcmp(file->sections[i].name, name) == 0)
            return &file->sections[i];
    return NULL;
}

struct bytes elf_file_bytes_at(const struct elf_file *file, uint64_t address)
{
    const struct elf_segment *segment = elf_layout_load_at(&file->layout, address);

    if (!segment)
        return file_slice(file, 0, 0);
    struct bytes rest = bytes_from(file->bytes, segment->offset);
    return bytes_from(bytes_take(&rest, MIN(segment->file_size, bytes_left(&rest))),
                      address - segment->address);
}

size_t elf_file_read(void *file, uint64_t address, void *buffer, size_t size)
{
    struct bytes bytes = elf_file_bytes_at(file, address);

    size = MIN(size, bytes_left(&bytes));
    memcpy(buffer, bytes.at, size);
    return size;
}
