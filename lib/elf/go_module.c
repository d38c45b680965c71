#include "lib/elf/go_module.h"

#include "lib/base/array.h"
#include "lib/base/cleanup.h"

#include <ctype.h>
#include <sys/param.h>

static const struct go_format formats[] = {
    {19, 19, 0xfffffff0, .function_size = 40, .types_word = 35, .call_size = 20, .call_kind = 2,
     .call_name = 12, .call_parent = 16},
    {20, 26, 0xfffffff1, .function_size = 44, .types_word = 37, .call_size = 16, .call_kind = 0,
     .call_name = 4, .call_parent = 8},
};

/* Words of `moduledata`. A slice takes three: its address, length and capacity. */
enum {
    HEADER = 0,
    NAMES = 1,
    UNITS = 4,
    FILES = 7,
    PC_TABLES = 10,
    FUNCTIONS = 13,
    INDEX = 16,
    LAST_PC = 21,
    TEXT = 22,
    DATA = 26,
    BSS = 28,
    FUNCTION_DATA_AFTER_TYPES = 3,
    MODULE_WORDS = 41,
};

enum { VERSION_OFFSET = 32, PC_STEP_OFFSET = 6, INDEX_ENTRY_SIZE = 8 };

/* The text is like "go1.22.3" or "devel go1.27-abcdef". */
static unsigned read_version(const struct elf_file *file)
{
    const struct elf_section *section = elf_file_section(file, ".go.buildinfo");
    struct bytes info = bytes_from(section ? section->stored : (struct bytes){0}, VERSION_OFFSET);
    struct bytes text = bytes_take(&info, bytes_uleb(&info));
    const uint8_t *at = memmem(text.at, bytes_left(&text), "go1.", 4);
    unsigned version = 0;

    for (at = at ? at + 4 : text.end; at < text.end && isdigit(*at) && version < 1000; at++)
        version = version * 10 + (unsigned)(*at - '0');
    return version;
}

static uint64_t word_at(struct bytes words, size_t index)
{
    return bytes_at(words, index * words.format.word_size, words.format.word_size);
}

static struct bytes slice_at(const struct elf_file *file, struct bytes words, size_t index,
                             size_t item_size)
{
    struct bytes rest = elf_file_bytes_at(file, word_at(words, index));
    return bytes_take(&rest, MIN(word_at(words, index + 1) * item_size, bytes_left(&rest)));
}

static struct go_range range_at(struct bytes words, size_t index)
{
    return (struct go_range){word_at(words, index), word_at(words, index + 1)};
}

static bool read_module_data(struct go_module *module, const struct go_format *format,
                             struct bytes words)
{
    const struct elf_file *file = module->file;
    uint64_t address = word_at(words, HEADER);

    /* The names follow the header closely. That turns most places away at once. */
    if (word_at(words, NAMES) - address - 1 > 256)
        return false;
    struct bytes header = elf_file_bytes_at(file, address),
                 index = slice_at(file, words, INDEX, INDEX_ENTRY_SIZE);
    size_t count = bytes_left(&index) / INDEX_ENTRY_SIZE;
    /* The index ends with the end of the code, unless the linker has split that into sections. */
    if (bytes_at(header, 0, 4) != format->magic || !count ||
        word_at(words, TEXT) + bytes_at(index, (count - 1) * INDEX_ENTRY_SIZE, 4) !=
            word_at(words, LAST_PC))
        return false;
    *module = (struct go_module){
        module->version,
        format,
        file,
        .names = slice_at(file, words, NAMES, 1),
        .units = slice_at(file, words, UNITS, 4),
        .files = slice_at(file, words, FILES, 1),
        .pc_tables = slice_at(file, words, PC_TABLES, 1),
        .functions = slice_at(file, words, FUNCTIONS, 1),
        .index = index,
        .function_count = count - 1,
        .pc_step = (uint8_t)bytes_at(header, PC_STEP_OFFSET, 1),
        .text = word_at(words, TEXT),
        .function_data = word_at(words, format->types_word + FUNCTION_DATA_AFTER_TYPES),
        .data = range_at(words, DATA),
        .bss = range_at(words, BSS),
        .types = range_at(words, format->types_word),
    };
    return true;
}

static bool search(struct go_module *module, const struct go_format *format, struct bytes words)
{
    size_t word_size = words.format.word_size;

    for (; bytes_left(&words) >= MODULE_WORDS * word_size; bytes_skip(&words, word_size))
        if (read_module_data(module, format, words))
            return true;
    return false;
}

/* In position-independent code, some linkers leave a pointer's value to its relocation alone. */
static void search_relocated(struct go_module *module, const struct go_format *format,
                             const struct elf_section *section)
{
    const struct elf_section *table = elf_file_section(module->file, ".rela.dyn");
    struct byte_format encoding = section->stored.format;
    size_t size = bytes_left(&section->stored);
    AUTO_FREE uint8_t *copy = table && size >= encoding.word_size ? malloc(size) : NULL;

    if (!copy)
        return;
    memcpy(copy, section->stored.at, size);
    for (struct bytes entries = table->stored; bytes_left(&entries);) {
        uint64_t offset = bytes_word(&entries) - section->address;
        bytes_word(&entries);
        uint64_t addend = bytes_word(&entries);
        if (offset <= size - encoding.word_size)
            bytes_encode(copy + offset, encoding.word_size, encoding, addend);
    }
    search(module, format, bytes_over(copy, size, encoding));
}

struct go_module go_module_read(const struct elf_file *file)
{
    struct go_module module = {read_version(file), .file = file};

    for (const struct go_format *format = formats; format < formats + LENGTH(formats); format++) {
        if (module.version < format->first_version || module.version > format->last_version)
            continue;
        const struct elf_section *section =
            elf_file_section(file, ".go.module") ?: elf_file_section(file, ".noptrdata");
        if (section && !search(&module, format, section->stored))
            search_relocated(&module, format, section);
    }
    return module;
}
