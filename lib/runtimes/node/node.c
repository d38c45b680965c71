/* Node.js: finds V8 in the process, and the layout of its version. */
#include "lib/base/text.h"
#include "lib/elf/symbol_source.h"
#include "lib/runtimes/node/v8.h"

#include <inttypes.h>

enum { SMALLEST_MODULE = 16 << 20, READ_BUDGET = 256 << 20, UNCOMPRESSED_INTEGER_SHIFT = 31 };

static bool is_library_name(const char *name)
{
    return text_starts_with(name, "libnode.so");
}

bool node_is_file_name(const char *name)
{
    return strcmp(name, "node") == 0 || strcmp(name, "nodejs") == 0 || is_library_name(name);
}

struct heap_hint node_hint_heap(const struct snapshot *snapshot)
{
    return (struct heap_hint){.is_read = runtime_maps_file(snapshot, node_is_file_name)};
}

/* The program may have been renamed, so its exports decide. Few programs are large enough to ask.
 */
static bool holds_node(struct module_map *map, struct module *module)
{
    if (module->info.end - module->info.start < SMALLEST_MODULE ||
        !(module->is_program || is_library_name(basename(module->info.path))))
        return false;
    const struct image *image = module_peek_image(map, module);
    if (!image || !image->binary)
        return !module->is_program;
    return binary_exported_address(image->binary, "node_module_register");
}

static uint64_t exported_number(const struct v8 *v8, const char *name)
{
    uint64_t address = module_export(v8->runtime.unwinder->map, v8->module, name);
    return address ? runtime_number(&v8->runtime, address, 4) : 0;
}

/* V8 exports these for debuggers. */
static bool read_types(struct v8 *v8)
{
    static const char *const names[V8_TYPE_COUNT] = {
        [V8_BYTECODE] = "v8dbg_type_BytecodeArray__BYTECODE_ARRAY_TYPE",
        [V8_CODE] = "v8dbg_type_Code__CODE_TYPE",
        [V8_ERROR] = "v8dbg_type_JSError__JS_ERROR_TYPE",
        [V8_INSTRUCTIONS] = "v8dbg_type_InstructionStream__INSTRUCTION_STREAM_TYPE",
        [V8_MESSAGE] = "v8dbg_type_JSMessageObject__JS_MESSAGE_OBJECT_TYPE",
        [V8_SCOPE_INFO] = "v8dbg_type_ScopeInfo__SCOPE_INFO_TYPE",
        [V8_SCRIPT] = "v8dbg_type_Script__SCRIPT_TYPE",
        [V8_SHARED_INFO] = "v8dbg_type_SharedFunctionInfo__SHARED_FUNCTION_INFO_TYPE",
    };

    for (size_t i = 0; i < V8_TYPE_COUNT; i++)
        if (!(v8->types[i] = (uint16_t)exported_number(v8, names[i])))
            return false;
    return exported_number(v8, "v8dbg_SmiShiftSize") == UNCOMPRESSED_INTEGER_SHIFT;
}

static const struct v8_layout *choose_layout(struct v8 *v8)
{
    const struct arch *arch = v8->runtime.unwinder->arch;
    uint64_t major = exported_number(v8, "_ZN2v88internal7Version6major_E");
    uint64_t minor = exported_number(v8, "_ZN2v88internal7Version6minor_E");
    const struct v8_layout *layout = v8_layout_for(major, minor);

    if (arch != &arch_x86_64 && arch != &arch_aarch64)
        runtime_warn_unread(&v8->runtime, "Node.js is not supported on this architecture");
    else if (!major)
        runtime_warn_unread(&v8->runtime, "the version of Node.js could not be read");
    else if (!layout)
        runtime_warn_unread(
            &v8->runtime, "Node.js with V8 %" PRIu64 ".%" PRIu64 " is not supported", major, minor);
    else if (!read_types(v8))
        runtime_warn_unread(&v8->runtime, "this build of Node.js is not supported");
    else
        return layout;
    return NULL;
}

static void release(void *state)
{
    struct v8 *v8 = state;

    table_deinit(&v8->frames);
    table_deinit(&v8->code);
    table_deinit(&v8->names);
    table_deinit(&v8->scripts);
}

struct runtime *node_find(struct unwinder *unwinder)
{
    ARRAY_FOR_EACH (module, &unwinder->map->modules) {
        if (!holds_node(unwinder->map, *module))
            continue;
        struct v8 *v8 = ARENA_NEW(&unwinder->arena, struct v8);
        if (!v8 || !arena_defer(&unwinder->arena, release, v8))
            return NULL;
        *v8 = (struct v8){
            .runtime = {.unwinder = unwinder, .name_frame = v8_name_frame, .explain = v8_explain},
            .module = *module,
            .bytes_left = READ_BUDGET};
        if ((v8->layout = choose_layout(v8)))
            v8->runtime.step = v8_step;
        return &v8->runtime;
    }
    return NULL;
}
