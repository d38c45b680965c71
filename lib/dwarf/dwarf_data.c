#include "lib/dwarf/dwarf_data.h"

#include "lib/base/shortage.h"
#include "lib/dwarf/section_memory.h"

#include <errno.h>
#include <setjmp.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

enum { NAME_SIZE = 32, HUGE_PAGE_SIZE = 2 << 20 };

static const char names[DWARF_SECTION_COUNT][NAME_SIZE] = {
    ".debug_info",     ".debug_abbrev",  ".debug_str",    ".debug_str_offsets",
    ".debug_line_str", ".debug_addr",    ".debug_ranges", ".debug_rnglists",
    ".debug_line",     ".debug_aranges", ".debug_types",
};

/* The start of the image. Section 0 is the null one, and section 1 holds the names. */
struct image_headers {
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

    stpcpy(stpcpy(name, names[which]), suffix);
    return elf_file_section(file, name);
}

struct dwarf_part dwarf_part_of(const struct elf_file *file, const struct elf_section *section)
{
    if (!section)
        return (struct dwarf_part){0};
    if (section->compression)
        return (struct dwarf_part){.compressed = section, .file = file};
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

/* A section that may be mapped needs pages of its own. Each gets a zero after it, to end its
 * strings. */
static void lay_out(struct builder *builder)
{
    builder->size = sizeof(struct image_headers);
    for (size_t i = 0; i < DWARF_SECTION_COUNT; i++) {
        const struct dwarf_part *part = &builder->parts[i];
        size_t alignment = is_mapped(part) || part->index ? builder->page_size : sizeof(uint64_t);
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

    if (is_mapped(part))
        return mmap(start - slack, slack + builder->sizes[index], PROT_READ,
                    MAP_PRIVATE | MAP_FIXED, part->file->fd,
                    (off_t)(part->file->start_in_fd + file_offset(part) - slack)) != MAP_FAILED;
    if (bytes_left(&part->bytes))
        memcpy(start + part->lead, part->bytes.at, bytes_left(&part->bytes));
    return true;
}

static bool to_file_order(void *data, size_t size, Elf_Type type, unsigned char encoding)
{
    Elf_Data buffer = {.d_buf = data, .d_size = size, .d_type = type, .d_version = EV_CURRENT};
    return elf64_xlatetof(&buffer, &buffer, encoding);
}

static bool write_headers(const struct builder *builder, struct byte_format format)
{
    unsigned char encoding = format.big_endian ? ELFDATA2MSB : ELFDATA2LSB;
    struct image_headers *image_headers = (struct image_headers *)builder->image;
    uint16_t count = 2;

    memcpy(image_headers->names[1], names, sizeof names);
    image_headers->sections[1] = (Elf64_Shdr){.sh_type = SHT_STRTAB,
                                              .sh_offset = offsetof(struct image_headers, names),
                                              .sh_size = sizeof image_headers->names};
    for (uint32_t i = 0; i < DWARF_SECTION_COUNT; i++)
        if (builder->sizes[i])
            image_headers->sections[count++] = (Elf64_Shdr){.sh_name = (i + 1) * NAME_SIZE,
                                                            .sh_type = SHT_PROGBITS,
                                                            .sh_offset = builder->offsets[i],
                                                            .sh_size = builder->sizes[i]};
    image_headers->header = (Elf64_Ehdr){
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, encoding, EV_CURRENT},
        .e_type = ET_DYN,
        .e_version = EV_CURRENT,
        .e_shoff = offsetof(struct image_headers, sections),
        .e_ehsize = sizeof(Elf64_Ehdr),
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shnum = count,
        .e_shstrndx = 1,
    };
    return to_file_order(&image_headers->header, sizeof image_headers->header, ELF_T_EHDR,
                         encoding) &&
           to_file_order(image_headers->sections, sizeof image_headers->sections, ELF_T_SHDR,
                         encoding);
}

static _Thread_local jmp_buf *out_of_memory_jump;

/* Without this handler, libdw would print a message and exit. */
static __attribute__((noreturn)) void on_no_memory(void)
{
    if (!out_of_memory_jump)
        abort();
    longjmp(*out_of_memory_jump, 1);
}

bool dwarf_try(void (*work)(void *context), void *context)
{
    jmp_buf here, *outer = out_of_memory_jump;

    if (setjmp(here)) {
        out_of_memory_jump = outer;
        errno = ENOMEM;
        return false;
    }
    out_of_memory_jump = &here;
    work(context);
    out_of_memory_jump = outer;
    return true;
}

static void release_elf(void *elf)
{
    elf_end(elf);
}

static void release_dwarf(void *dwarf)
{
    dwarf_end(dwarf);
}

/* Only the pages around the mapped sections are made writable, since RLIMIT_DATA counts every
 * writable page, used or not. */
static bool make_unmapped_writable(const struct builder *builder, uint8_t *image)
{
    size_t start = 0, page = builder->page_size;

    for (size_t i = 0; i < DWARF_SECTION_COUNT; i++) {
        if (!is_mapped(&builder->parts[i]))
            continue;
        if (mprotect(image + start, builder->offsets[i] / page * page - start,
                     PROT_READ | PROT_WRITE))
            return false;
        start = roundup(builder->offsets[i] + builder->sizes[i] + 1, page);
    }
    return mprotect(image + start, builder->size - start, PROT_READ | PROT_WRITE) == 0;
}

static uint8_t *allocate_image(struct builder *builder, struct arena *arena)
{
    if (builder->size < WORTH_MAPPING)
        return arena_allocate(arena, builder->size, 1);
    /* Whole huge pages, which the kernel then aligns. */
    if (builder->size > WORTH_HUGE_PAGES)
        builder->size = roundup(builder->size, HUGE_PAGE_SIZE);

    uint8_t *image =
        mmap(NULL, builder->size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (image != MAP_FAILED && arena_adopt_mapping(arena, image, builder->size) &&
        make_unmapped_writable(builder, image))
        return image;
    shortage_note();
    return NULL;
}

bool dwarf_data_init(struct dwarf_data *data, const struct dwarf_part parts[DWARF_SECTION_COUNT],
                     struct byte_format format, struct arena *arena)
{
    struct builder builder = {.parts = parts, .page_size = (size_t)getpagesize()};

    *data = (struct dwarf_data){0};
    for (size_t i = 0; i < DWARF_SECTION_COUNT; i++)
        if (parts[i].compressed && section_is_too_large(parts[i].compressed))
            return false;
    lay_out(&builder);
    builder.image = allocate_image(&builder, arena);
    *data = (struct dwarf_data){.image = bytes_over(builder.image, builder.size, format)};
    if (!builder.image || !write_headers(&builder, format))
        return false;
    for (size_t i = 0; i < DWARF_SECTION_COUNT; i++) {
        uint8_t *start = builder.image + builder.offsets[i];
        data->sections[i] = bytes_over(start, builder.sizes[i], format);
        if (parts[i].compressed
                ? !(data->lazy[i] = lazy_section_create(parts[i].file, parts[i].compressed,
                                                        parts[i].index, start, arena))
                : !place(&builder, i))
            return false;
    }
    return true;
}

bool dwarf_data_init_from_file(struct dwarf_data *data, const struct elf_file *file,
                               struct debug_index *index, bool by_unit, struct arena *arena)
{
    struct dwarf_part parts[DWARF_SECTION_COUNT];

    for (enum dwarf_section which = 0; which < DWARF_SECTION_COUNT; which++) {
        parts[which] = dwarf_part_of(file, dwarf_section_of(file, which, ""));
        parts[which].index = parts[which].compressed ? index : NULL;
    }
    /* dwz can make a supplement of strings alone, which older libdw takes for no DWARF at all. */
    if (!dwarf_section_of(file, DWARF_INFO, "") && !dwarf_section_of(file, DWARF_LINE, ""))
        parts[DWARF_LINE].lead = 1;
    if (!dwarf_data_init(data, parts, file->bytes.format, arena))
        return false;
    data->by_unit = by_unit;
    return true;
}

/* The units of .debug_types, and those of a plain .debug_info, are not reached one by one. */
static bool is_read_by_unit(const struct dwarf_data *data, enum dwarf_section which)
{
    if (which == DWARF_ABBREV)
        return data->by_unit && data->lazy[DWARF_INFO] && !bytes_left(&data->sections[DWARF_TYPES]);
    return data->by_unit && (which == DWARF_INFO || which == DWARF_LINE);
}

/* Line programs and abbreviations are in the order of their units, so a unit's are about as far
 * into their sections as the unit is into .debug_info. Inflating too much on another thread costs
 * less than too little. */
void dwarf_data_expect(struct dwarf_data *data, uint64_t offset)
{
    size_t info_size = bytes_left(&data->sections[DWARF_INFO]);
    double share = offset < info_size ? (double)offset / (double)info_size : 1;

    for (enum dwarf_section which = 0; which < DWARF_SECTION_COUNT; which++) {
        struct lazy_section *lazy = data->lazy[which];
        double part = is_read_by_unit(data, which) ? MIN(1.25 * share, 1) : 1;
        if (lazy)
            lazy_section_expect(lazy, which == DWARF_INFO
                                          ? offset
                                          : (uint64_t)(part * (double)bytes_left(&lazy->bytes)));
    }
}

static bool reach(struct dwarf_data *data, enum dwarf_section which, uint64_t offset, uint64_t size)
{
    return !data->lazy[which] || lazy_section_reach(data->lazy[which], offset, size);
}

bool dwarf_data_reach_section(struct dwarf_data *data, enum dwarf_section which)
{
    return reach(data, which, 0, UINT64_MAX);
}

/* Strings are all over their section, so only an index can give them one at a time. But libdw looks
 * at the last byte at once, to see where they end. */
static bool open_section(struct dwarf_data *data, enum dwarf_section which, bool lazily)
{
    struct lazy_section *lazy = data->lazy[which];

    if (!lazy)
        return true;
    if (which == DWARF_STR && lazy->indexed)
        return reach(data, which, bytes_left(&lazy->bytes) - 1, 1);
    if (!is_read_by_unit(data, which))
        return dwarf_data_reach_section(data, which);
    if (!lazily)
        return lazy_section_verify(lazy);
    return which == DWARF_INFO || reach(data, which, 0, 0);
}

static bool open_handle(struct dwarf_data *data, bool lazily, struct arena *arena)
{
    bool whole = true;

    dwarf_data_expect(data, lazily ? 0 : UINT64_MAX);
    /* The small ones first, while the threads are busy with the large. */
    for (enum dwarf_section which = DWARF_SECTION_COUNT; which-- > 0;)
        whole &= open_section(data, which, lazily);

    Elf *elf = whole ? elf_memory((char *)data->image.at, bytes_left(&data->image)) : NULL;
    if (!elf || !arena_defer(arena, release_elf, elf))
        return false;
    Dwarf *handle = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
    if (handle)
        dwarf_new_oom_handler(handle, on_no_memory);
    data->handle = handle && arena_defer(arena, release_dwarf, handle) ? handle : NULL;
    return true;
}

static bool reach_abbreviations(struct dwarf_data *data)
{
    return !data->lazy[DWARF_ABBREV] || !is_read_by_unit(data, DWARF_ABBREV) ||
           abbreviations_reach(&data->abbreviations, data->lazy[DWARF_ABBREV],
                               data->lazy[DWARF_INFO]);
}

/* libdw sets up every unit before the one that it is asked for. In the C library that is thousands,
 * so it is done while the rest is still being inflated. */
static void set_up_units_meanwhile(struct dwarf_data *data)
{
    struct lazy_section *info = data->lazy[DWARF_INFO];
    Dwarf_Die unused;

    while (data->handle && info && lazy_section_follow_units(info) && reach_abbreviations(data))
        if (info->unit_ends.count)
            dwarf_offdie(data->handle, info->unit_ends.items[info->unit_ends.count - 1] - 1,
                         &unused);
}

static bool end_threads(struct dwarf_data *data)
{
    bool sound = true;

    set_up_units_meanwhile(data);
    for (enum dwarf_section which = 0; which < DWARF_SECTION_COUNT; which++)
        sound &= reach(data, which, 0, 0);
    return sound;
}

bool dwarf_data_open(struct dwarf_data *data, bool lazily, struct arena *arena)
{
    bool is_sound = open_handle(data, lazily, arena);

    /* Without a handle no unit will be reached, which is what ends the threads otherwise. */
    return data->handle ? is_sound : end_threads(data) && is_sound;
}

bool dwarf_data_reach_die(struct dwarf_data *data, uint64_t offset)
{
    struct lazy_section *info = data->lazy[DWARF_INFO];

    return end_threads(data) && (!info || lazy_section_reach_unit(info, offset)) &&
           reach_abbreviations(data);
}

bool dwarf_data_reach_heads(struct dwarf_data *data, uint64_t offset)
{
    struct lazy_section *info = data->lazy[DWARF_INFO];

    return end_threads(data) && (!info || lazy_section_reach_heads(info, offset)) &&
           reach_abbreviations(data);
}

bool dwarf_data_reach_lines(struct dwarf_data *data, uint64_t offset)
{
    return reach(data, DWARF_LINE, offset, LONGEST_UNIT_LENGTH) &&
           reach(data, DWARF_LINE, offset,
                 dwarf_unit_end(data->sections[DWARF_LINE], offset) - offset);
}

bool dwarf_data_reach_string(const struct dwarf_data *data, const void *text)
{
    struct lazy_section *strings = data->lazy[DWARF_STR];

    return !strings ||
           lazy_section_reach_string(strings, (uintptr_t)text - (uintptr_t)strings->bytes.at);
}
