#include "lib/runtimes/java/hotspot.h"

static const struct hotspot_release releases[] = {
    {8, .lacks_mirror_slot = true},
    {11},
    {17, .is_tested_on_aarch64 = true},
    {20, .excluded_bytes = 1},
    {21, .is_tested_on_aarch64 = true, .excluded_bytes = 1},
    {22, .excluded_bytes = 1},
    {23, .excluded_bytes = 1},
    {24, .excluded_bytes = 1},
    {25, .is_tested_on_aarch64 = true, .excluded_bytes = 1},
};

static const struct hotspot_port x86_64_port = {-8, -6, 13, {13, 13}, 0};
static const struct hotspot_port aarch64_port = {-9, -8, 22, {13, 19}, 30};

/* An item has a row for each name that it has had. A row with no field is for the type's size. */
static const struct name {
    enum layout_item item;
    const char *type, *field;
    bool is_optional; /* some releases have no such item */
} names[] = {
    {VM_MAJOR_VERSION, "Abstract_VM_Version", "_vm_major_version"},
    {VM_SECURITY_VERSION, "Abstract_VM_Version", "_vm_security_version", true},
    {VM_ERROR_THREAD, "VMError", "_thread", true},

    {CODE_CACHE_HEAP, "CodeCache", "_heap", true},
    {CODE_CACHE_HEAPS, "CodeCache", "_heaps", true},
    {ARRAY_LENGTH, "GenericGrowableArray", "_len"},
    {ARRAY_LENGTH, "GrowableArrayBase", "_len"},
    {ARRAY_ITEMS, "GrowableArray<int>", "_data"},
    {HEAP_MEMORY, "CodeHeap", "_memory"},
    {HEAP_SEGMENT_MAP, "CodeHeap", "_segmap"},
    {HEAP_SEGMENT_SHIFT, "CodeHeap", "_log2_segment_size"},
    {SPACE_LOW, "VirtualSpace", "_low"},
    {SPACE_HIGH, "VirtualSpace", "_high"},
    {HEAP_BLOCK_IS_USED, "HeapBlock::Header", "_used"},
    {SIZE_OF_HEAP_BLOCK, "HeapBlock"},
    {INTERPRETER_QUEUE, "AbstractInterpreter", "_code"},
    {QUEUE_BUFFER, "StubQueue", "_stub_buffer"},
    {QUEUE_LIMIT, "StubQueue", "_buffer_limit"},
    {CALL_STUB_RETURN, "StubRoutines", "_call_stub_return_address"},

    {BLOB_NAME, "CodeBlob", "_name"},
    {BLOB_SIZE, "CodeBlob", "_size"},
    {BLOB_CODE_BEGIN, "CodeBlob", "_code_begin", true},
    {BLOB_CODE_OFFSET, "CodeBlob", "_code_offset", true},
    {BLOB_DATA_OFFSET, "CodeBlob", "_data_offset"},
    {BLOB_FRAME_COMPLETE, "CodeBlob", "_frame_complete_offset"},
    {BLOB_FRAME_SIZE, "CodeBlob", "_frame_size"},
    {BLOB_MUTABLE_DATA, "CodeBlob", "_mutable_data", true},
    {BLOB_RELOCATION_SIZE, "CodeBlob", "_relocation_size", true},
    {NMETHOD_METHOD, "nmethod", "_method"},
    {NMETHOD_METHOD, "CompiledMethod", "_method"},
    {NMETHOD_VERIFIED_ENTRY, "nmethod", "_verified_entry_point", true},
    {NMETHOD_VERIFIED_ENTRY_OFFSET, "nmethod", "_verified_entry_offset", true},
    {NMETHOD_DEOPT_HANDLER, "CompiledMethod", "_deopt_handler_begin", true},
    {NMETHOD_DEOPT_HANDLER_OFFSET, "nmethod", "_deoptimize_offset", true},
    {NMETHOD_DEOPT_HANDLER_OFFSET, "nmethod", "_deopt_handler_offset", true},
    {NMETHOD_HANDLE_DEOPT_HANDLER, "CompiledMethod", "_deopt_mh_handler_begin", true},
    {NMETHOD_HANDLE_DEOPT_HANDLER_OFFSET, "nmethod", "_deoptimize_mh_offset", true},
    {NMETHOD_HANDLE_DEOPT_HANDLER_OFFSET, "nmethod", "_deopt_mh_handler_offset", true},
    {NMETHOD_ORIGINAL_PC_OFFSET, "nmethod", "_orig_pc_offset"},
    {NMETHOD_IMMUTABLE_DATA, "nmethod", "_immutable_data", true},
    {NMETHOD_METADATA_OFFSET, "nmethod", "_metadata_offset", true},
    {NMETHOD_SCOPES, "CompiledMethod", "_scopes_data_begin", true},
    {NMETHOD_SCOPES_OFFSET, "nmethod", "_scopes_data_offset", true},
    {NMETHOD_RECORDS_OFFSET, "nmethod", "_scopes_pcs_offset"},
    {NMETHOD_DEPENDENCIES_OFFSET, "nmethod", "_dependencies_offset", true},
    {RECORD_PC_OFFSET, "PcDesc", "_pc_offset"},
    {RECORD_SCOPE_OFFSET, "PcDesc", "_scope_decode_offset"},
    {SIZE_OF_RECORD, "PcDesc"},

    {METHOD_CONST, "Method", "_constMethod"},
    {CONST_METHOD_POOL, "ConstMethod", "_constants"},
    {CONST_METHOD_FLAGS, "ConstMethod", "_flags"},
    {CONST_METHOD_FLAGS, "ConstMethod", "_flags._flags"},
    {CONST_METHOD_CODE_SIZE, "ConstMethod", "_code_size"},
    {CONST_METHOD_NAME_INDEX, "ConstMethod", "_name_index"},
    {SIZE_OF_CONST_METHOD, "ConstMethod"},
    {POOL_CLASS, "ConstantPool", "_pool_holder"},
    {POOL_LENGTH, "ConstantPool", "_length"},
    {POOL_SOURCE_INDEX, "ConstantPool", "_source_file_name_index", true},
    {SIZE_OF_POOL, "ConstantPool"},
    {CLASS_NAME, "Klass", "_name"},
    {CLASS_SOURCE_INDEX, "InstanceKlass", "_source_file_name_index", true},
    {CLASS_LOADER_DATA, "Klass", "_class_loader_data"},
    {CLASS_LOADER_DATA, "InstanceKlass", "_class_loader_data"},
    {LOADER_DATA_LOADER, "ClassLoaderData", "_class_loader"},
    {SYMBOL_LENGTH, "Symbol", "_length"},
    {SYMBOL_TEXT, "Symbol", "_body"},

    {FIRST_THREAD, "Threads", "_thread_list", true},
    {THREAD_NEXT, "JavaThread", "_next", true},
    {THREAD_LIST, "ThreadsSMRSupport", "_java_thread_list", true},
    {THREAD_LIST_LENGTH, "ThreadsList", "_length", true},
    {THREAD_LIST_ITEMS, "ThreadsList", "_threads", true},
    {THREAD_ANCHOR, "JavaThread", "_anchor"},
    {CALL_WRAPPER_ANCHOR, "JavaCallWrapper", "_anchor"},
    {ANCHOR_SP, "JavaFrameAnchor", "_last_Java_sp"},
    {ANCHOR_FP, "JavaFrameAnchor", "_last_Java_fp"},
    {ANCHOR_PC, "JavaFrameAnchor", "_last_Java_pc"},
};

/* The exported tables. An entry starts with its type's name, and a null one ends the table. */
enum { MAX_ENTRIES = 4096, MAX_NAME_SIZE = 48 };
enum { FIELD_NAME = 8, FIELD_IS_STATIC = 24, FIELD_OFFSET = 32, FIELD_ADDRESS = 40 };
enum { FIELD_ENTRY_SIZE = 48, TYPE_SIZE = 32, TYPE_ENTRY_SIZE = 40 };

static uint64_t entry_value(const struct hotspot *vm, uint64_t entry, bool is_field)
{
    if (!is_field)
        return runtime_word(&vm->runtime, entry + TYPE_SIZE);
    bool is_static = runtime_number(&vm->runtime, entry + FIELD_IS_STATIC, 4);
    return runtime_word(&vm->runtime, entry + (is_static ? FIELD_ADDRESS : FIELD_OFFSET));
}

static bool read_name(const struct hotspot *vm, uint64_t pointer, char name[MAX_NAME_SIZE])
{
    return memory_string(vm->map, runtime_word(&vm->runtime, pointer), name, MAX_NAME_SIZE);
}

static void read_entry(struct hotspot *vm, uint64_t entry, bool is_field)
{
    char type[MAX_NAME_SIZE], field[MAX_NAME_SIZE] = "";

    if (!read_name(vm, entry, type))
        return;
    for (const struct name *name = names; name < names + LENGTH(names); name++) {
        if (*name->type != *type || !name->field == is_field || strcmp(name->type, type) != 0)
            continue;
        if (is_field && !*field && !read_name(vm, entry + FIELD_NAME, field))
            return;
        if (!is_field || strcmp(name->field, field) == 0)
            vm->layout[name->item] = entry_value(vm, entry, is_field);
    }
}

static void read_table(struct hotspot *vm, const char *symbol, bool of_fields)
{
    uint64_t entry = runtime_word(&vm->runtime, module_variable(vm->map, vm->library, symbol));

    for (size_t i = 0; i < MAX_ENTRIES && runtime_word(&vm->runtime, entry); i++) {
        read_entry(vm, entry, of_fields);
        entry += of_fields ? FIELD_ENTRY_SIZE : TYPE_ENTRY_SIZE;
    }
}

/* Before Java 9, HotSpot had version numbers of its own, which were 17 ahead. */
static int java_version(const struct hotspot *vm)
{
    int major = (uint16_t)hotspot_int(vm, 0, VM_MAJOR_VERSION);

    return hotspot_has(vm, VM_SECURITY_VERSION) || !major ? major : major - 17;
}

static bool is_complete(const struct hotspot *vm)
{
    for (const struct name *name = names; name < names + LENGTH(names); name++)
        if (!name->is_optional && !hotspot_has(vm, name->item))
            return false;
    return true;
}

bool hotspot_read_layout(struct hotspot *vm)
{
    const struct arch *arch = vm->runtime.unwinder->arch;

    vm->port = arch == &arch_x86_64 ? &x86_64_port : arch == &arch_aarch64 ? &aarch64_port : NULL;
    if (!vm->port) {
        runtime_warn_unread(&vm->runtime, "Java is not supported on this architecture");
        return false;
    }
    memset(vm->layout, 0xff, sizeof vm->layout);
    read_table(vm, "gHotSpotVMStructs", true);
    read_table(vm, "gHotSpotVMTypes", false);

    int version = java_version(vm);
    const struct hotspot_release *release = NULL;
    for (size_t i = 0; i < LENGTH(releases); i++)
        if (releases[i].version == version &&
            (arch == &arch_x86_64 || releases[i].is_tested_on_aarch64))
            release = &releases[i];
    if (release && is_complete(vm))
        vm->release = release;
    else if (version && !release)
        runtime_warn_unread(&vm->runtime, "Java %d is not supported%s", version,
                            arch == &arch_x86_64 ? "" : " on aarch64");
    else
        runtime_warn_unread(&vm->runtime, "HotSpot's tables could not be read from libjvm.so");
    return vm->release;
}
