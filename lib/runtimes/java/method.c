#include "lib/runtimes/java/method.h"

#include "lib/base/known_code.h"
#include "lib/base/path.h"

#include <sys/param.h>

enum { MAX_SYMBOL_SIZE = 1024, HAS_LINE_TABLE = 1 };

/* False if it is no name. A very long one is cut short. */
static bool read_symbol(const struct hotspot *vm, uint64_t symbol, char text[MAX_SYMBOL_SIZE])
{
    size_t length = hotspot_field(vm, symbol, SYMBOL_LENGTH, 2);

    length = MIN(length, MAX_SYMBOL_SIZE - 1);
    if (!length || memory_read(vm->map, symbol + vm->layout[SYMBOL_TEXT], text, length) != length)
        return false;
    text[length] = '\0';
    for (size_t i = 0; i < length; i++)
        if ((unsigned char)text[i] < ' ')
            return false;
    return true;
}

static bool read_pool_symbol(const struct hotspot *vm, uint64_t pool, uint64_t index,
                             char text[MAX_SYMBOL_SIZE])
{
    return index && index < hotspot_field(vm, pool, POOL_LENGTH, 4) &&
           read_symbol(vm, hotspot_slot(vm, pool + vm->layout[SIZE_OF_POOL], (int)index), text);
}

/* Cuts off what differs between runs in the name of a class that was made at run time. Returns
 * whether the JDK made it, only to pass calls on. */
static bool trim_generated_class(char *name)
{
    static const char *const numbered[] = {"$$Lambda", "$Proxy", "GeneratedMethodAccessor",
                                           "GeneratedConstructorAccessor"};
    char *address = strstr(name, "+0x"); /* of a hidden class */

    if (address)
        *address = '\0';
    for (size_t i = 0; i < LENGTH(numbered); i++) {
        char *start = strstr(name, numbered[i]);
        if (!start)
            continue;
        /* Outer$Proxy2 is a class of the program's; a generated one is $Proxy2 alone. */
        bool starts_name = start == name || start[-1] == '/';
        char *end = start + strlen(numbered[i]);
        if ((starts_name || !i) && !end[strspn(end, "$0123456789")]) {
            *end = '\0';
            return true;
        }
    }
    return false;
}

/* Libraries use some of the JDK's package names too, but the boot loader does not load those. */
static bool is_jdk_class(const struct hotspot *vm, uint64_t class, const char *name)
{
    static const char *const own[] = {"java/*", "jdk/*", "sun/*", NULL};
    static const char *const shared[] = {"javax/*", "com/sun/*", "org/w3c/*", "org/xml/*", NULL};

    return text_matches_any(name, own) ||
           (text_matches_any(name, shared) &&
            !hotspot_pointer(vm, hotspot_pointer(vm, class, CLASS_LOADER_DATA),
                             LOADER_DATA_LOADER));
}

static struct java_method read_method(const struct hotspot *vm, uint64_t address)
{
    uint64_t constant = hotspot_pointer(vm, address, METHOD_CONST),
             pool = hotspot_pointer(vm, constant, CONST_METHOD_POOL),
             class = hotspot_pointer(vm, pool, POOL_CLASS);
    char class_name[MAX_SYMBOL_SIZE], name[MAX_SYMBOL_SIZE], file[MAX_SYMBOL_SIZE];

    if (!class || !read_symbol(vm, hotspot_pointer(vm, class, CLASS_NAME), class_name) ||
        !read_pool_symbol(vm, pool, hotspot_field(vm, constant, CONST_METHOD_NAME_INDEX, 2), name))
        return (struct java_method){0};
    struct java_method method = {
        .is_internal = trim_generated_class(class_name) || is_jdk_class(vm, class, class_name),
        .bytecode = constant + vm->layout[SIZE_OF_CONST_METHOD],
        .bytecode_size = hotspot_field(vm, constant, CONST_METHOD_CODE_SIZE, 2),
        .has_lines = hotspot_field(vm, constant, CONST_METHOD_FLAGS, 2) & HAS_LINE_TABLE,
    };
    uint64_t file_index = hotspot_field(vm, pool, POOL_SOURCE_INDEX, 2)
                              ?: hotspot_field(vm, class, CLASS_SOURCE_INDEX, 2);
    /* A class names only its file, which by convention is in its package's folder. A generated
     * class may give its own name instead. */
    if (read_pool_symbol(vm, pool, file_index, file) && strchr(file, '.'))
        method.file =
            arena_format(vm->arena, "%.*s%s", strchr(file, '/') ? 0 : folder_length(class_name),
                         class_name, file);
    for (char *slash = class_name; (slash = strchr(slash, '/'));)
        *slash = '.';
    method.name = arena_format(vm->arena, "%s.%s", class_name, name);
    return method;
}

struct java_method *java_method_at(struct hotspot *vm, uint64_t address)
{
    struct java_method *method = table_get(&vm->methods, address);

    if (method || !address || address % WORD)
        return method;
    struct java_method read = read_method(vm, address);
    if (read.name && (method = arena_copy(vm->arena, &read, sizeof read)))
        table_put(&vm->methods, address, method);
    return method;
}

uint32_t hotspot_read_compressed(const struct hotspot *vm, uint64_t *address)
{
    enum { MAX_BYTES = 5, BITS = 6, CONTINUES = 192 };
    uint32_t sum = 0, byte = CONTINUES;

    for (unsigned i = 0; i < MAX_BYTES && byte >= CONTINUES; i++) {
        byte = (uint32_t)runtime_number(&vm->runtime, (*address)++, 1);
        sum += (byte - vm->release->excluded_bytes) << (BITS * i);
    }
    return sum;
}

static uint32_t read_signed(const struct hotspot *vm, uint64_t *address)
{
    uint32_t value = hotspot_read_compressed(vm, address);

    return value >> 1 ^ -(value & 1);
}

/* The table follows the bytecode. Each byte has two steps, unless they are too large for that. */
static void read_lines(struct hotspot *vm, struct java_method *method)
{
    enum { LARGE_STEPS = 0xff, LINE_BITS = 3 };
    uint64_t at = method->bytecode + method->bytecode_size;
    ARRAY(struct java_line) lines = {0};
    struct java_line line = {0};

    for (uint32_t byte; lines.count <= 2 * method->bytecode_size &&
                        (byte = (uint32_t)runtime_number(&vm->runtime, at++, 1));) {
        line.bytecode_index += byte == LARGE_STEPS ? read_signed(vm, &at) : byte >> LINE_BITS;
        line.line += byte == LARGE_STEPS ? read_signed(vm, &at) : byte % (1 << LINE_BITS);
        if (line.line > UINT16_MAX || line.bytecode_index > method->bytecode_size ||
            !ARRAY_PUSH(&lines, line)) {
            lines.count = 0;
            break;
        }
    }
    /* What cannot be read gives a zero too, and half a table would give wrong lines. */
    if (!hotspot_is_readable(vm, at - 1))
        lines.count = 0;
    method->lines =
        lines.count ? arena_copy(vm->arena, lines.items, lines.count * sizeof line) : NULL;
    method->line_count = method->lines ? lines.count : 0;
    method->has_lines = method->lines;
    free(lines.items);
}

unsigned java_method_line(struct hotspot *vm, struct java_method *method, uint64_t bytecode_index)
{
    struct java_line best = {0};

    if (bytecode_index >= method->bytecode_size)
        return 0;
    if (method->has_lines && !method->lines)
        read_lines(vm, method);
    /* The entries need not be in order. */
    for (size_t i = 0; i < method->line_count; i++) {
        struct java_line line = method->lines[i];
        if (line.bytecode_index == bytecode_index)
            return line.line;
        if (line.bytecode_index < bytecode_index && line.bytecode_index >= best.bytecode_index)
            best = line;
    }
    return best.line;
}
