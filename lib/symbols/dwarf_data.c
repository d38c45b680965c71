#include "lib/symbols/dwarf_data.h"

#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    WORTH_MAPPING = 32 << 10,
    WORTH_A_THREAD = 64 << 10,
    NAME_SIZE = 32,
    HUGE_PAGE_SIZE = 2 << 20
};

static const char names[DWARF_SECTION_COUNT][NAME_SIZE] = {
    ".debug_info", ".debug_abbrev", ".debug_str",      ".debug_str_offsets", ".debug_line_str",
    ".debug_addr", ".debug_ranges", ".debug_rnglists", ".debug_line",        ".debug_aranges",
};

/* The start of the image. Section 0 is the null one, and section 1 holds the names. */
struct front {
    Elf64_Ehdr header;
    Elf64_Shdr sections[2 + DWARF_SECTION_COUNT];
    char names[1 + DWARF_SECTION_COUNT][NAME_SIZE];
};

struct builder {
    const struct dwarf_part *parts;
    uint8_t *image;
    size_t size, page_size;
    size_t offsets[DWARF_SECTION_COUNT], sizes[DWARF_SECTION_COUNT];
};

const struct elf_section *dwarf_section_of(const struct elf_file *file, enum dwarf_section which,
                                           const char *suffix)
{
    char name[2 * NAME_SIZE];

    snprintf(name, sizeof name, "%.*s%s", NAME_SIZE, names[which], suffix);
    return elf_file_section(file, name);
}

struct dwarf_part dwarf_part_of(const struct elf_file *file, const struct elf_section *section)
{
    if (!section)
        return (struct dwarf_part){0};
    if (section->compression)
        return (struct dwarf_part){.compressed = section};
    return (struct dwarf_part){.bytes = section->stored, .file = file};
}

static bool is_mapped(const struct dwarf_part *part)
{
    return part->file && part->file->fd >= 0 && !part->lead &&
           bytes_left(&part->bytes) >= WORTH_MAPPING;
}

static size_t file_offset(const struct dwarf_part *part)
{
    return (size_t)(part->bytes.at - part->file->bytes.at);
}

/* A mapped section needs pages of its own. Any other is followed by a zero, to end a last string.
 */
static void lay_out(struct builder *builder)
{
    builder->size = sizeof(struct front);
    for (size_t i = 0; i < DWARF_SECTION_COUNT; i++) {
        const struct dwarf_part *part = &builder->parts[i];
        size_t alignment = is_mapped(part) ? builder->page_size : sizeof(uint64_t);
        builder->sizes[i] =
            part->compressed ? part->compressed->size : part->lead + bytes_left(&part->bytes);
        builder->offsets[i] = roundup(builder->size, alignment) +
                              (is_mapped(part) ? file_offset(part) % alignment : 0);
        builder->size = roundup(builder->offsets[i] + builder->sizes[i] + 1, alignment);
    }
}

static bool place(const struct builder *builder, size_t index)
{
    const struct dwarf_part *part = &builder->parts[index];
    uint8_t *start = builder->image + builder->offsets[index];
    size_t slack = builder->offsets[index] % builder->page_size;

    if (part->compressed)
        return elf_section_decompress(part->compressed, start);
    if (is_mapped(part))
        return mmap(start - slack, slack + builder->sizes[index], PROT_READ,
                    MAP_PRIVATE | MAP_FIXED, part->file->fd,
                    (off_t)(file_offset(part) - slack)) != MAP_FAILED;
    if (bytes_left(&part->bytes))
        memcpy(start + part->lead, part->bytes.at, bytes_left(&part->bytes));
    return true;
}

/* Returns NULL on failure. */
static void *place_all_but_info(void *builder)
{
    for (size_t i = DWARF_INFO + 1; i < DWARF_SECTION_COUNT; i++)
        if (!place(builder, i))
            return NULL;
    return builder;
}

/* .debug_info takes longer to inflate than all the others together, so two threads are enough. */
static bool place_all(struct builder *builder)
{
    pthread_t helper;
    void *others_placed;

    if (!builder->parts[DWARF_INFO].compressed || builder->sizes[DWARF_INFO] < WORTH_A_THREAD)
        return place(builder, DWARF_INFO) && place_all_but_info(builder);
    madvise(builder->image, builder->size, MADV_HUGEPAGE);
    if (pthread_create(&helper, NULL, place_all_but_info, builder) != 0)
        return place(builder, DWARF_INFO) && place_all_but_info(builder);
    bool info_placed = place(builder, DWARF_INFO);
    pthread_join(helper, &others_placed);
    return info_placed && others_placed;
}

static bool to_file_order(void *data, size_t size, Elf_Type type, unsigned char encoding)
{
    Elf_Data buffer = {.d_buf = data, .d_size = size, .d_type = type, .d_version = EV_CURRENT};
    return elf64_xlatetof(&buffer, &buffer, encoding);
}

static bool write_front(const struct builder *builder, struct byte_format format)
{
    unsigned char encoding = format.big_endian ? ELFDATA2MSB : ELFDATA2LSB;
    struct front *front = (struct front *)builder->image;
    uint16_t count = 2;

    memcpy(front->names[1], names, sizeof names);
    front->sections[1] = (Elf64_Shdr){.sh_type = SHT_STRTAB,
                                      .sh_offset = offsetof(struct front, names),
                                      .sh_size = sizeof front->names};
    for (uint32_t i = 0; i < DWARF_SECTION_COUNT; i++)
        if (builder->sizes[i])
            front->sections[count++] = (Elf64_Shdr){.sh_name = (i + 1) * NAME_SIZE,
                                                    .sh_type = SHT_PROGBITS,
                                                    .sh_offset = builder->offsets[i],
                                                    .sh_size = builder->sizes[i]};
    front->header = (Elf64_Ehdr){
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, encoding, EV_CURRENT},
        .e_type = ET_DYN,
        .e_version = EV_CURRENT,
        .e_shoff = offsetof(struct front, sections),
        .e_ehsize = sizeof(Elf64_Ehdr),
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shnum = count,
        .e_shstrndx = 1,
    };
    return to_file_order(&front->header, sizeof front->header, ELF_T_EHDR, encoding) &&
           to_file_order(front->sections, sizeof front->sections, ELF_T_SHDR, encoding);
}

static void release_elf(void *elf)
{
    elf_end(elf);
}

static void release_dwarf(void *dwarf)
{
    dwarf_end(dwarf);
}

bool dwarf_data_build(struct dwarf_data *data, const struct dwarf_part parts[DWARF_SECTION_COUNT],
                      struct byte_format format, struct arena *arena)
{
    struct builder builder = {.parts = parts, .page_size = (size_t)getpagesize()};

    *data = (struct dwarf_data){0};
    lay_out(&builder);
    /* Whole huge pages, which the kernel then aligns. */
    if (builder.size > HUGE_PAGE_SIZE)
        builder.size = roundup(builder.size, HUGE_PAGE_SIZE);
    builder.image = arena_reserve(arena, builder.size);
    if (!builder.image || !place_all(&builder) || !write_front(&builder, format))
        return false;
    for (size_t i = 0; i < DWARF_SECTION_COUNT; i++)
        data->sections[i] =
            bytes_over(builder.image + builder.offsets[i], builder.sizes[i], format);

    Elf *elf = elf_memory((char *)builder.image, builder.size);
    if (!elf || !arena_defer(arena, release_elf, elf))
        return false;
    Dwarf *handle = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
    data->handle = handle && arena_defer(arena, release_dwarf, handle) ? handle : NULL;
    return true;
}

bool dwarf_data_from_file(struct dwarf_data *data, const struct elf_file *file, struct arena *arena)
{
    struct dwarf_part parts[DWARF_SECTION_COUNT];

    for (enum dwarf_section which = 0; which < DWARF_SECTION_COUNT; which++)
        parts[which] = dwarf_part_of(file, dwarf_section_of(file, which, ""));
    return dwarf_data_build(data, parts, file->bytes.format, arena);
}

struct bytes dwarf_take_unit(struct bytes *section, size_t *offset_size)
{
    uint64_t length = bytes_u32(section);

    *offset_size = length == UINT32_MAX ? 8 : 4;
    return bytes_take(section, length == UINT32_MAX ? bytes_unsigned(section, 8) : length);
}
