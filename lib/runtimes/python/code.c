/* From a Python frame to its function, file and line. */
#include "lib/runtimes/python/reader.h"

enum { MAX_LINE_TABLE_SIZE = 4 << 20, MAX_CODES_SIZE = 64 << 20 };

struct python_code {
    const char *name, *file;
    int first_line;
    struct bytes line_table;
};

struct string_flags {
    unsigned width;
    bool is_compact, is_ascii;
};

/* They are bit fields, which a big-endian compiler fills from the top. */
static struct string_flags read_flags(const struct python *python, uint64_t string)
{
    unsigned flags = (unsigned)python_number(python, string, STRING_FLAGS, 4),
             first = python->layout.is_free_threaded && python->layout.minor >= 14 ? 8 : 2;

    if (python->runtime.unwinder->space->format.big_endian)
        return (struct string_flags){flags >> (29 - first) & 7, flags >> (28 - first) & 1,
                                     flags >> (27 - first) & 1};
    return (struct string_flags){flags >> first & 7, flags >> (first + 3) & 1,
                                 flags >> (first + 4) & 1};
}

/* As UTF-8, or NULL. */
static const char *read_string(const struct python *python, uint64_t string)
{
    struct string_flags flags = read_flags(python, string);
    uint64_t length = python_word(python, string, STRING_LENGTH),
             text = string + python->layout.offsets[STRING_ASCII_TEXT];

    /* Any other string has the words of its UTF-8 copy first, and until 3.12 a wide copy's. */
    if (!flags.is_ascii)
        text += (python->layout.minor >= 12 ? 2ull : 3ull) *
                arch_word_size(python->runtime.unwinder->arch);
    return flags.is_compact ? runtime_text(&python->runtime, text, length, flags.width) : NULL;
}

bool python_object_is(const struct python *python, uint64_t object, const char *type_name)
{
    uint64_t type = python_word(python, object, OBJECT_TYPE);
    char name[16];

    return type &&
           memory_string(python->runtime.unwinder->map, python_word(python, type, TYPE_NAME), name,
                         sizeof name) &&
           strcmp(name, type_name) == 0;
}

static struct bytes read_bytes(struct python *python, uint64_t object)
{
    struct unwinder *unwinder = python->runtime.unwinder;
    uint64_t size = python_word(python, object, BYTES_SIZE);
    void *copy = size <= MAX_LINE_TABLE_SIZE && python->line_tables_size + size <= MAX_CODES_SIZE
                     ? arena_allocate(&unwinder->arena, size + 1, 1)
                     : NULL;

    if (!copy)
        return (struct bytes){0};
    python->line_tables_size += size;
    return memory_read(unwinder->map, object + python->layout.offsets[BYTES_DATA], copy, size) ==
                   size
               ? bytes_over(copy, size, unwinder->space->format)
               : (struct bytes){0};
}

static const struct python_code *code_at_address(struct python *python, uint64_t address)
{
    struct python_code *code = table_get(&python->codes, address);

    if (code || !python_object_is(python, address, "code") ||
        !(code = ARENA_NEW(&python->runtime.unwinder->arena, struct python_code)))
        return code;
    *code = (struct python_code){read_string(python, python_word(python, address, CODE_NAME)),
                                 read_string(python, python_word(python, address, CODE_FILE)),
                                 (int)python_number(python, address, CODE_FIRST_LINE, 4),
                                 read_bytes(python, python_word(python, address, CODE_LINE_TABLE))};
    table_put(&python->codes, address, code);
    return code;
}

/* Of the frame's instruction, in bytes. */
static int64_t bytecode_offset(const struct python *python, uint64_t frame, uint64_t code)
{
    const struct python_layout *layout = &python->layout;
    uint64_t start = code + layout->offsets[CODE_BYTECODE],
             word_size = arch_word_size(python->runtime.unwinder->arch);

    if (layout->minor <= 10)
        return (int64_t)(int32_t)python_number(python, frame, FRAME_POSITION, 4) *
               (layout->minor == 10 ? 2 : 1);
    /* The array of copies starts with its length. */
    if (layout->is_free_threaded && layout->offsets[CODE_BYTECODE_COPIES])
        start = runtime_word(&python->runtime,
                             python_word(python, code, CODE_BYTECODE_COPIES) +
                                 word_size *
                                     (1 + python_number(python, frame, FRAME_BYTECODE_COPY, 4)));
    return (int64_t)(python_word(python, frame, FRAME_POSITION) - start);
}

bool python_locate_frame(struct python *python, uint64_t frame, struct inquest_location *location)
{
    enum { TAG_BITS = 3 };
    uint64_t address = python_word(python, frame, FRAME_CODE) & ~(uint64_t)TAG_BITS;
    const struct python_code *code = code_at_address(python, address);

    *location = (struct inquest_location){0};
    if (!code)
        return true;
    *location = (struct inquest_location){code->name, code->file};
    if (code->line_table.at)
        location->line = python_line(python->layout.minor, code->line_table, code->first_line,
                                     bytecode_offset(python, frame, address));
    /* From 3.13, this made-up code runs beneath a class's __init__. */
    return !code->file || strcmp(code->file, "__init__") != 0;
}
