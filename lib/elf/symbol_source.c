#include "lib/elf/symbol_source.h"

#include "lib/elf/inflation.h"

#include <libelf.h>
#include <lzma.h>
#include <sys/param.h>

enum { XZ_MEMORY_LIMIT = 256 << 20 };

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

/* The index of the first dynamic symbol that has the name's hash: 0 if there is none, and 1 if the
 * binary has no hash table. */
static size_t first_with_hash_of(const struct elf_file *binary, const char *name)
{
    const struct elf_section *section = elf_file_section(binary, ".gnu.hash");
    struct bytes table = section ? section->stored : (struct bytes){0};
    uint64_t bucket_count = bytes_u32(&table), first = bytes_u32(&table),
             filter_size = bytes_u32(&table);
    uint32_t hash = (uint32_t)elf_gnu_hash(name);

    if (!bucket_count)
        return 1;
    bytes_skip(&table, 4 + filter_size * table.format.word_size);
    struct bytes bucket = bytes_from(table, 4 * (hash % bucket_count));
    uint64_t start = bytes_u32(&bucket);
    if (!start || start < first)
        return 0;
    /* The lowest bit of each hash marks the end of a chain. */
    bytes_skip(&table, 4 * (bucket_count + start - first));
    for (uint32_t other = 0; !(other & 1) && !table.failed; start++)
        if (((other = bytes_u32(&table)) | 1) == (hash | 1))
            return start;
    return 0;
}

bool binary_may_export(const struct elf_file *binary, const char *name)
{
    return first_with_hash_of(binary, name);
}

uint64_t binary_exported_address(const struct elf_file *binary, const char *name)
{
    size_t first = first_with_hash_of(binary, name);
    struct symbol_source source;

    if (!first || !symbol_source_find_dynamic(binary, &source))
        return 0;
    for (size_t i = first; i < source.count; i++) {
        struct elf_symbol symbol = symbol_source_get(&source, i);
        if (symbol.section != SHN_UNDEF && strcmp(symbol_source_name(&source, &symbol), name) == 0)
            return symbol.value;
    }
    return 0;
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

const struct elf_file *mini_debug_info_open(const struct elf_file *binary,
                                            const struct elf_section *section, struct arena *arena,
                                            struct warnings *warnings)
{
    lzma_ret result = LZMA_BUF_ERROR;
    uint8_t *bytes = NULL;
    size_t size = 0;

    size_t stored_size = bytes_left(&section->stored), limit = inflation_limit(stored_size),
           room = 2 * stored_size;
    while (result == LZMA_BUF_ERROR && room < limit) {
        uint64_t memory_limit = XZ_MEMORY_LIMIT;
        size_t used = 0;
        free(bytes);
        bytes = malloc(room = MIN(8 * room, limit));
        result = bytes ? lzma_stream_buffer_decode(&memory_limit, 0, NULL, section->stored.at,
                                                   &used, stored_size, bytes, &size, room)
                       : LZMA_MEM_ERROR;
    }
    if (result == LZMA_OK)
        return arena_defer(arena, free, bytes)
                   ? elf_file_keep(elf_file_from_bytes(bytes, size), arena)
                   : NULL;
    free(bytes);
    if (result == LZMA_BUF_ERROR)
        warn_of_inflation_limit(warnings, binary, section);
    else
        warnings_add(warnings, "damaged-file",
                     "the .gnu_debugdata in %s is damaged, and was not used", binary->shown_path);
    return NULL;
}

bool symbol_source_is_old_version(const struct symbol_source *source, size_t index)
{
    enum { VERSION_IS_HIDDEN = 0x8000 };
    const struct elf_section *versions = elf_file_section(source->file, ".gnu.version");

    if (source->is_full) {
        struct elf_symbol symbol = symbol_source_get(source, index);
        const char *version = strchr(symbol_source_name(source, &symbol), '@');
        return version && version[1] != '@';
    }
    struct bytes entry = versions ? bytes_from(versions->stored, 2 * index) : (struct bytes){0};
    return bytes_left(&entry) && bytes_u16(&entry) & VERSION_IS_HIDDEN;
}

bool symbol_source_find_dynamic(const struct elf_file *binary, struct symbol_source *source)
{
    return from_section(binary, ".dynsym", source) || from_dynamic_segment(binary, source);
}

/* Linkers list what is imported first. */
bool binary_imports(const struct elf_file *binary, const char *name)
{
    struct symbol_source source;

    if (!symbol_source_find_dynamic(binary, &source))
        return false;
    for (size_t i = 1; i < source.count; i++) {
        struct elf_symbol symbol = symbol_source_get(&source, i);
        if (symbol.section != SHN_UNDEF && symbol.binding != STB_LOCAL)
            break;
        if (symbol.section == SHN_UNDEF && strcmp(symbol_source_name(&source, &symbol), name) == 0)
            return true;
    }
    return false;
}

bool symbol_source_find(const struct elf_file *binary, const struct elf_file *debug,
                        struct symbol_source *source)
{
    return from_section(debug, ".symtab", source) || from_section(binary, ".symtab", source) ||
           symbol_source_find_dynamic(binary, source);
}
