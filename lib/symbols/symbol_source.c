#include "lib/symbols/symbol_source.h"

#include "lib/modules/inflation.h"

#include <lzma.h>
#include <sys/param.h>

static const uint64_t MAX_MINI_DEBUG_SIZE = 256 << 20;

static size_t entry_size(struct byte_format format)
{
    return format.word_size == 8 ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
}

static bool from_section(const struct elf_file *file, const char *name,
                         struct symbol_source *source)
{
    const struct elf_section *section = elf_file_section(file, name);

    if (!section || section->compression || section->link >= file->section_count)
        return false;
    *source = (struct symbol_source){file, section->stored, file->sections[section->link].stored,
                                     bytes_left(&section->stored) / entry_size(file->bytes.format),
                                     section->type == SHT_SYMTAB};
    return true;
}

/* The last symbol is at the end of the chain that starts last. */
static size_t count_from_gnu_hash(struct bytes table)
{
    uint64_t bucket_count = bytes_u32(&table), first = bytes_u32(&table),
             filter_size = bytes_u32(&table), last = 0;

    bytes_skip(&table, 4 + filter_size * table.format.word_size);
    for (uint64_t i = 0; i < bucket_count && !table.failed; i++) {
        uint32_t start = bytes_u32(&table);
        last = MAX(last, start);
    }
    if (last < first)
        return 0;
    bytes_skip(&table, 4 * (last - first));
    while (!(bytes_u32(&table) & 1) && !table.failed)
        last++;
    return last + 1;
}

/* For a file without section headers. */
static bool from_dynamic_segment(const struct elf_file *file, struct symbol_source *source)
{
    const struct elf_segment *dynamic = file ? elf_layout_find(&file->layout, PT_DYNAMIC) : NULL;

    if (!dynamic)
        return false;
    struct bytes entries = elf_file_bytes_at(file, dynamic->address);
    *source = (struct symbol_source){.file = file};
    for (uint64_t tag; (tag = bytes_word(&entries)) != DT_NULL;) {
        uint64_t address = bytes_word(&entries);
        struct bytes table = elf_file_bytes_at(
            file, address - (address >= file->relocated_by ? file->relocated_by : 0));
        if (tag == DT_SYMTAB)
            source->entries = table;
        else if (tag == DT_STRTAB)
            source->names = table;
        else if (tag == DT_GNU_HASH)
            source->count = count_from_gnu_hash(table);
        else if (tag == DT_HASH && !source->count && bytes_u32(&table))
            source->count = bytes_u32(&table);
    }
    source->count =
        MIN(source->count, bytes_left(&source->entries) / entry_size(file->bytes.format));
    return source->count && source->names.at;
}

/* MiniDebugInfo: an xz-compressed ELF file with the function symbols that .dynsym lacks. */
static const struct elf_file *open_mini_debug_info(struct image *image)
{
    struct bytes packed = section_contents(image->binary, ".gnu_debugdata", &image->arena);
    uint64_t memory_limit = MAX_MINI_DEBUG_SIZE;
    size_t used = 0, size = 0;

    if (!bytes_left(&packed))
        return NULL;
    uint8_t *bytes = arena_reserve(&image->arena, MAX_MINI_DEBUG_SIZE);
    lzma_ret result =
        bytes ? lzma_stream_buffer_decode(&memory_limit, 0, NULL, packed.at, &used,
                                          bytes_left(&packed), bytes, &size, MAX_MINI_DEBUG_SIZE)
              : LZMA_MEM_ERROR;
    image->names_impaired |= result == LZMA_MEM_ERROR;
    if (result != LZMA_OK)
        return NULL;
    return image_keep(image, elf_file_from_bytes(bytes, size));
}

size_t symbol_sources_find(struct image *image, struct symbol_source sources[MAX_SYMBOL_SOURCES])
{
    size_t count = 0;

    if (from_section(image_debug_file(image), ".symtab", sources) ||
        from_section(image->binary, ".symtab", sources))
        return 1;
    count += from_section(image->binary, ".dynsym", sources) ||
             from_dynamic_segment(image->binary, sources);
    finder_blame(image->finder, image->binary);
    count += from_section(open_mini_debug_info(image), ".symtab", sources + count);
    finder_blame(image->finder, NULL);
    return count;
}
