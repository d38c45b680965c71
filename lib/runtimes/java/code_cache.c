#include "lib/runtimes/java/code_cache.h"

#include "lib/base/bisect.h"

static void add_heap(struct hotspot *vm, uint64_t heap)
{
    uint64_t memory = heap + vm->layout[HEAP_MEMORY];

    vm->heaps[vm->heap_count++] = (struct code_heap){
        hotspot_pointer(vm, memory, SPACE_LOW),
        hotspot_pointer(vm, memory, SPACE_HIGH),
        hotspot_pointer(vm, heap + vm->layout[HEAP_SEGMENT_MAP], SPACE_LOW),
        (unsigned)hotspot_int(vm, heap, HEAP_SEGMENT_SHIFT) % 32,
    };
}

void code_cache_open(struct hotspot *vm)
{
    uint64_t heaps = hotspot_pointer(vm, 0, CODE_CACHE_HEAPS),
             queue = hotspot_pointer(vm, 0, INTERPRETER_QUEUE);

    if (hotspot_has(vm, CODE_CACHE_HEAP))
        add_heap(vm, hotspot_pointer(vm, 0, CODE_CACHE_HEAP));
    for (int i = 0; vm->heap_count < MAX_CODE_HEAPS && i < hotspot_int(vm, heaps, ARRAY_LENGTH);
         i++)
        add_heap(vm, hotspot_slot(vm, hotspot_pointer(vm, heaps, ARRAY_ITEMS), i));
    vm->interpreter_start = hotspot_pointer(vm, queue, QUEUE_BUFFER);
    vm->interpreter_end = vm->interpreter_start + hotspot_field(vm, queue, QUEUE_LIMIT, 4);
    vm->call_stub_return = hotspot_pointer(vm, 0, CALL_STUB_RETURN);
}

/* A heap's map has a byte for each segment, which says how far to go back for its block's first. */
static uint64_t find_block(const struct hotspot *vm, const struct code_heap *heap, uint64_t address)
{
    enum { FREE = 0xff, MAX_HOPS = 1024 };
    uint64_t segment = (address - heap->start) >> heap->segment_shift;

    for (unsigned hops = 0; hops < MAX_HOPS; hops++) {
        uint8_t back;
        if (!memory_read(vm->map, heap->segment_map + segment, &back, 1) || back == FREE ||
            back > segment)
            break;
        if (!back)
            return heap->start + (segment << heap->segment_shift);
        segment -= back;
    }
    return 0;
}

/* Releases differ in whether they keep a place as a pointer, or as an offset from `base`. */
static uint64_t place(const struct hotspot *vm, uint64_t blob, enum layout_item pointer,
                      enum layout_item offset, uint64_t base)
{
    return hotspot_has(vm, pointer) ? hotspot_pointer(vm, blob, pointer)
                                    : base + (uint64_t)hotspot_int(vm, blob, offset);
}

/* From Java 23, what never changes is kept outside the code cache, and some fields are narrower. */
static bool is_compact(const struct hotspot *vm)
{
    return hotspot_has(vm, NMETHOD_IMMUTABLE_DATA);
}

static uint64_t find_metadata(const struct hotspot *vm, uint64_t at)
{
    if (hotspot_has(vm, BLOB_MUTABLE_DATA))
        return hotspot_pointer(vm, at, BLOB_MUTABLE_DATA) +
               hotspot_field(vm, at, BLOB_RELOCATION_SIZE, 4);
    if (is_compact(vm))
        return at + hotspot_field(vm, at, BLOB_DATA_OFFSET, 4) +
               hotspot_field(vm, at, NMETHOD_METADATA_OFFSET, 2);
    return at + hotspot_field(vm, at, NMETHOD_METADATA_OFFSET, 4);
}

static void read_compiled_method(struct hotspot *vm, uint64_t at, struct code_blob *blob)
{
    uint64_t data = is_compact(vm) ? hotspot_pointer(vm, at, NMETHOD_IMMUTABLE_DATA) : at;

    blob->method = java_method_at(vm, hotspot_pointer(vm, at, NMETHOD_METHOD));
    blob->verified_entry =
        hotspot_pointer(vm, at, NMETHOD_VERIFIED_ENTRY)
            ?: blob->code + hotspot_field(vm, at, NMETHOD_VERIFIED_ENTRY_OFFSET, 2);
    blob->deopt_handlers[0] =
        place(vm, at, NMETHOD_DEOPT_HANDLER, NMETHOD_DEOPT_HANDLER_OFFSET, at);
    blob->deopt_handlers[1] =
        place(vm, at, NMETHOD_HANDLE_DEOPT_HANDLER, NMETHOD_HANDLE_DEOPT_HANDLER_OFFSET, at);
    blob->original_pc_offset = hotspot_int(vm, at, NMETHOD_ORIGINAL_PC_OFFSET);
    blob->metadata = find_metadata(vm, at);
    blob->scopes = place(vm, at, NMETHOD_SCOPES, NMETHOD_SCOPES_OFFSET, data);
    blob->records = data + hotspot_field(vm, at, NMETHOD_RECORDS_OFFSET, 4);

    uint64_t records_end =
        is_compact(vm) ? blob->scopes : at + hotspot_field(vm, at, NMETHOD_DEPENDENCIES_OFFSET, 4);
    if (records_end > blob->records && vm->layout[SIZE_OF_RECORD])
        blob->record_count = (records_end - blob->records) / vm->layout[SIZE_OF_RECORD];
}

static struct code_blob *read_blob(struct hotspot *vm, uint64_t at)
{
    char name[80];

    if (!memory_string(vm->map, hotspot_pointer(vm, at, BLOB_NAME), name, sizeof name))
        *name = '\0';
    struct code_blob blob = {
        .location.function = *name ? arena_string(vm->arena, name) : NULL,
        .is_adapter = strcmp(name, "I2C/C2I adapters") == 0,
        .code = place(vm, at, BLOB_CODE_BEGIN, BLOB_CODE_OFFSET, at),
        .end = at + hotspot_field(vm, at, BLOB_SIZE, 4),
    };
    int32_t words = hotspot_int(vm, at, BLOB_FRAME_SIZE);
    int32_t prologue_size = hotspot_int(vm, at, BLOB_FRAME_COMPLETE);

    if (is_compact(vm))
        prologue_size = (int16_t)prologue_size;
    blob.frame_size = words >= CALLER_SP_SLOT ? (uint64_t)words * WORD : 0;
    blob.frame_complete = prologue_size > 0 ? blob.code + (uint64_t)prologue_size : 0;
    if (strcmp(name, "nmethod") == 0 || strcmp(name, "native nmethod") == 0)
        read_compiled_method(vm, at, &blob);
    return arena_copy(vm->arena, &blob, sizeof blob);
}

const struct code_blob *code_blob_at(struct hotspot *vm, uint64_t address)
{
    uint64_t block = 0;

    for (const struct code_heap *heap = vm->heaps; heap < vm->heaps + vm->heap_count; heap++)
        if (address >= heap->start && address < heap->end)
            block = find_block(vm, heap, address);
    if (!block)
        return NULL;
    struct code_blob *blob = table_get(&vm->blobs, block);
    if (!blob && hotspot_field(vm, block, HEAP_BLOCK_IS_USED, 1) &&
        (blob = read_blob(vm, block + vm->layout[SIZE_OF_HEAP_BLOCK])))
        table_put(&vm->blobs, block, blob);
    return blob && address >= blob->code && address < blob->end ? blob : NULL;
}

static int32_t record_field(const struct hotspot *vm, const struct code_blob *blob, size_t index,
                            enum layout_item field)
{
    return hotspot_int(vm, blob->records + index * vm->layout[SIZE_OF_RECORD], field);
}

/* The records are sorted by pc. The first and the last only mark the bounds, and have no scope. */
struct pc_record code_blob_record(const struct hotspot *vm, const struct code_blob *blob,
                                  uint64_t pc)
{
    int64_t offset = (int64_t)(pc - blob->code);
    size_t next =
        COUNT_LEADING(blob->record_count, i, record_field(vm, blob, i, RECORD_PC_OFFSET) < offset);
    struct pc_record record = {0};

    if (next < blob->record_count)
        record = (struct pc_record){(uint32_t)record_field(vm, blob, next, RECORD_SCOPE_OFFSET),
                                    record_field(vm, blob, next, RECORD_PC_OFFSET) == offset};
    if (!record.scope && next)
        record =
            (struct pc_record){(uint32_t)record_field(vm, blob, next - 1, RECORD_SCOPE_OFFSET)};
    return record;
}

struct java_scope code_blob_scope(struct hotspot *vm, const struct code_blob *blob, uint32_t scope)
{
    uint64_t at = blob->scopes + scope;
    uint32_t caller = hotspot_read_compressed(vm, &at), method = hotspot_read_compressed(vm, &at),
             index = hotspot_read_compressed(vm, &at);

    if (!hotspot_is_readable(vm, at - 1))
        return (struct java_scope){0};
    /* Both count from 1. An index of 0 is for the method's entry, before its first bytecode. */
    return (struct java_scope){
        java_method_at(vm, runtime_word(&vm->runtime, blob->metadata + (method - 1ull) * WORD)),
        index ? index - 1 : 0, caller};
}
