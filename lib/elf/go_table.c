#include "lib/elf/go_table.h"

#include "lib/base/bisect.h"

#include <fnmatch.h>

/* Offsets in a function's record, of 32-bit fields. The fixed part is followed by the offsets of
 * more pc tables, and then by those of the function's data. */
enum { NAME = 4, SP_TABLE = 16, FILE_TABLE = 20, LINE_TABLE = 24, TABLE_COUNT = 28, UNIT = 32 };
/* Bytes, counted back from the end of the fixed part. */
enum { KIND = 4, FLAGS = 3, DATA_COUNT = 1 };
enum { IS_OUTERMOST = 1, WRITES_SP = 2 };
enum { INLINING_TABLE = 2, INLINING_DATA = 3 };

static uint32_t u32_at(struct bytes bytes, uint64_t offset)
{
    bytes_skip(&bytes, offset);
    return bytes_u32(&bytes);
}

static uint8_t last_byte(const struct go_module *module, struct bytes record, size_t from_end)
{
    return (uint8_t)bytes_at(record, module->format->function_size - from_end, 1);
}

static const char *text_at(struct bytes texts, uint64_t offset)
{
    bytes_skip(&texts, offset);
    const char *text = bytes_string(&texts);
    return *text ? text : NULL;
}

static struct bytes record_of(const struct go_module *module, size_t index)
{
    return bytes_from(module->functions, u32_at(module->index, 8 * (uint64_t)index + 4));
}

/* A table is pairs of steps: of the value, zigzag-coded and from -1; then of the pc. Gives -1 where
 * it has no value. */
static int32_t value_at(const struct go_module *module, uint32_t table, uint64_t offset)
{
    struct bytes steps = bytes_from(module->pc_tables, table);
    uint32_t value = UINT32_MAX;

    for (uint64_t end = 0; table && end <= offset;) {
        uint32_t step = (uint32_t)bytes_uleb(&steps);
        if (!step && end)
            return -1;
        value += step & 1 ? ~(step >> 1) : step >> 1;
        end += (uint64_t)(uint32_t)bytes_uleb(&steps) * module->pc_step;
        if (steps.failed)
            return -1;
    }
    return (int32_t)value;
}

bool go_function_at(const struct go_module *module, uint64_t address, struct go_function *function)
{
    uint64_t offset = address - module->text;

    if (!module->format || offset >= u32_at(module->index, 8 * (uint64_t)module->function_count))
        return false;
    size_t below = COUNT_LEADING(module->function_count, i, u32_at(module->index, 8 * i) <= offset);
    if (!below)
        return false;
    struct bytes record = record_of(module, below - 1);
    uint64_t entry = module->text + u32_at(module->index, 8 * (below - 1));
    /* C functions that Go's own linker has linked in are listed too, with no tables. */
    int32_t frame_size = value_at(module, u32_at(record, SP_TABLE), address - entry);
    uint8_t flags = last_byte(module, record, FLAGS);
    *function = (struct go_function){text_at(module->names, u32_at(record, NAME)),
                                     entry,
                                     (uint64_t)frame_size,
                                     flags & IS_OUTERMOST,
                                     flags & WRITES_SP,
                                     record};
    return frame_size >= 0 && function->name;
}

/* The numbers of the kinds change between releases, but runtime.deferreturn is always a wrapper. */
struct go_module *go_table_open(const struct elf_file *file, struct arena *arena)
{
    struct go_module found = go_module_read(file);
    struct go_module *module = arena_copy(arena, &found, sizeof found);

    for (size_t i = 0; module && !module->wrapper_kind && i < module->function_count; i++) {
        struct bytes record = record_of(module, i);
        const char *name = text_at(module->names, u32_at(record, NAME));
        if (name && strcmp(name, "runtime.deferreturn") == 0)
            module->wrapper_kind = last_byte(module, record, KIND);
    }
    return module;
}

static void set_source(const struct go_module *module, struct bytes record, uint64_t offset,
                       struct inquest_location *location)
{
    int32_t file = value_at(module, u32_at(record, FILE_TABLE), offset),
            line = value_at(module, u32_at(record, LINE_TABLE), offset);

    if (file >= 0 && line > 0)
        location->file =
            text_at(module->files,
                    u32_at(module->units, 4 * ((uint64_t)u32_at(record, UNIT) + (uint32_t)file)));
    location->line = location->file ? (unsigned)line : 0;
}

/* The entry for the innermost call that was inlined at the offset; empty if none was. */
static struct bytes inlined_call_at(const struct go_module *module, struct bytes record,
                                    uint64_t offset)
{
    uint64_t table_count = u32_at(record, TABLE_COUNT);
    struct bytes offsets = bytes_from(record, module->format->function_size);

    if (table_count <= INLINING_TABLE || last_byte(module, record, DATA_COUNT) <= INLINING_DATA)
        return (struct bytes){0};
    int32_t index = value_at(module, u32_at(offsets, 4 * (uint64_t)INLINING_TABLE), offset);
    uint32_t tree = u32_at(offsets, 4 * (table_count + INLINING_DATA));
    if (index < 0 || tree == UINT32_MAX)
        return (struct bytes){0};
    return elf_file_bytes_at(module->file, module->function_data + tree +
                                               (uint64_t)index * module->format->call_size);
}

/* The compiler makes a function of each `go` and `defer` statement. The tables give it a line, but
 * the file has no such function, and Go's own tracebacks leave it out. */
static bool wraps_statement(const char *wrapper)
{
    return wrapper && fnmatch("*.@(func|gowrap|deferwrap)[0-9]*", wrapper, FNM_EXTMATCH) == 0;
}

size_t go_locations_at(const struct go_module *module, uint64_t address,
                       struct inquest_location locations[GO_MAX_LOCATIONS], uint64_t *wrappers)
{
    const struct go_format *format = module->format;
    struct go_function function;

    *wrappers = 0;
    if (!go_function_at(module, address, &function))
        return 0;
    uint64_t offset = address - function.entry;
    for (size_t count = 0; count < GO_MAX_LOCATIONS; count++) {
        struct bytes call = inlined_call_at(module, function.record, offset);
        bool is_inlined = bytes_left(&call);
        uint64_t kind = is_inlined ? bytes_at(call, format->call_kind, 1)
                                   : last_byte(module, function.record, KIND);
        locations[count] = (struct inquest_location){
            is_inlined ? text_at(module->names, u32_at(call, format->call_name)) : function.name,
            .inlined = is_inlined};
        bool is_wrapper = kind && kind == module->wrapper_kind;
        if (!is_wrapper || !wraps_statement(locations[count].function))
            set_source(module, function.record, offset, &locations[count]);
        *wrappers |= (uint64_t)is_wrapper << count;
        if (!is_inlined)
            return count + 1;
        offset = u32_at(call, format->call_parent);
    }
    *wrappers = 0;
    *locations = (struct inquest_location){function.name};
    return 1;
}
