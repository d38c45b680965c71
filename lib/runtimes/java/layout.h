/* Where HotSpot keeps things. Most of that is in tables that it exports for debuggers; the rest is
 * known for each release and each architecture. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct hotspot;

/* Each is a field's offset, a static field's address, or a type's size. */
enum layout_item {
    VM_MAJOR_VERSION,
    VM_SECURITY_VERSION,
    VM_ERROR_THREAD,

    CODE_CACHE_HEAP,
    CODE_CACHE_HEAPS,
    ARRAY_LENGTH,
    ARRAY_ITEMS,
    HEAP_MEMORY,
    HEAP_SEGMENT_MAP,
    HEAP_SEGMENT_SHIFT,
    SPACE_LOW,
    SPACE_HIGH,
    HEAP_BLOCK_IS_USED,
    SIZE_OF_HEAP_BLOCK,
    INTERPRETER_QUEUE,
    QUEUE_BUFFER,
    QUEUE_LIMIT,
    CALL_STUB_RETURN,

    BLOB_NAME,
    BLOB_SIZE,
    BLOB_CODE_BEGIN,
    BLOB_CODE_OFFSET,
    BLOB_DATA_OFFSET,
    BLOB_FRAME_COMPLETE,
    BLOB_FRAME_SIZE,
    BLOB_MUTABLE_DATA,
    BLOB_RELOCATION_SIZE,
    NMETHOD_METHOD,
    NMETHOD_VERIFIED_ENTRY,
    NMETHOD_VERIFIED_ENTRY_OFFSET,
    NMETHOD_DEOPT_HANDLER,
    NMETHOD_DEOPT_HANDLER_OFFSET,
    NMETHOD_HANDLE_DEOPT_HANDLER,
    NMETHOD_HANDLE_DEOPT_HANDLER_OFFSET,
    NMETHOD_ORIGINAL_PC_OFFSET,
    NMETHOD_IMMUTABLE_DATA,
    NMETHOD_METADATA_OFFSET,
    NMETHOD_SCOPES,
    NMETHOD_SCOPES_OFFSET,
    NMETHOD_RECORDS_OFFSET,
    NMETHOD_DEPENDENCIES_OFFSET,
    RECORD_PC_OFFSET,
    RECORD_SCOPE_OFFSET,
    SIZE_OF_RECORD,

    METHOD_CONST,
    CONST_METHOD_POOL,
    CONST_METHOD_FLAGS,
    CONST_METHOD_CODE_SIZE,
    CONST_METHOD_NAME_INDEX,
    SIZE_OF_CONST_METHOD,
    POOL_CLASS,
    POOL_LENGTH,
    POOL_SOURCE_INDEX,
    SIZE_OF_POOL,
    CLASS_NAME,
    CLASS_SOURCE_INDEX,
    CLASS_LOADER_DATA,
    LOADER_DATA_LOADER,
    SYMBOL_LENGTH,
    SYMBOL_TEXT,

    FIRST_THREAD,
    THREAD_NEXT,
    THREAD_LIST,
    THREAD_LIST_LENGTH,
    THREAD_LIST_ITEMS,
    THREAD_ANCHOR,
    CALL_WRAPPER_ANCHOR,
    ANCHOR_SP,
    ANCHOR_FP,
    ANCHOR_PC,

    LAYOUT_ITEM_COUNT
};

#define LAYOUT_ABSENT UINT64_MAX

struct hotspot_release {
    uint8_t version;
    bool is_tested_on_aarch64;
    uint8_t excluded_bytes; /* what is added to each byte of a compressed number */
    bool lacks_mirror_slot; /* an interpreted frame does not hold its method's class */
};

/* Slots count words from a frame pointer. Registers go by their DWARF numbers. */
struct hotspot_port {
    int8_t bytecode_slot;     /* of an interpreted frame */
    int8_t call_wrapper_slot; /* of the call stub's frame */
    uint8_t bytecode_register;
    /* While an interpreted method is entered, one of the first two has its caller's stack pointer,
     * and the third may have the return address. */
    uint8_t sender_sp_registers[2], return_register;
};

enum { CALLER_SP_SLOT = 2, SENDER_SP_SLOT = -1, METHOD_SLOT = -3 };

/* Sets the VM's `layout`, `release` and `port`. Else it warns, and returns false. */
bool hotspot_read_layout(struct hotspot *vm);
