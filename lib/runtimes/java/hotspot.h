/* A HotSpot virtual machine in the process: what its readers share. Only 64-bit ones are read. */
#pragma once

#include "lib/runtimes/java/layout.h"
#include "lib/runtimes/runtimes.h"

enum { WORD = 8, MAX_CODE_HEAPS = 4 };

/* The part of the code cache that has been committed. */
struct code_heap {
    uint64_t start, end;
    uint64_t segment_map;
    unsigned segment_shift;
};

/* Where a thread last left Java code, as the VM recorded it for its own walks. */
struct anchor {
    uint64_t sp, fp, pc;
    uint64_t lowest_sp; /* the native frames that it called lie from here up to `sp` */
};

struct hotspot {
    struct runtime runtime;
    struct module_map *map;
    struct arena *arena;
    struct module *library; /* libjvm.so */

    /* The rest is set only for a version and architecture that are supported. */
    const struct hotspot_release *release;
    const struct hotspot_port *port;
    uint64_t layout[LAYOUT_ITEM_COUNT];

    struct code_heap heaps[MAX_CODE_HEAPS];
    size_t heap_count;
    uint64_t interpreter_start, interpreter_end;
    uint64_t call_stub_return; /* where Java code returns to, if native code called it */

    struct table blobs, methods; /* by address */
    struct table anchors;        /* each thread's innermost, by the start of its stack's mapping */
    bool has_read_anchors;
    struct anchor outer_anchor; /* the anchor that the last call stub in the walk had saved */
    bool is_asking_unwinder;
};

static inline bool hotspot_has(const struct hotspot *vm, enum layout_item item)
{
    return vm->layout[item] != LAYOUT_ABSENT;
}

/* A field of the object at an address; for a static field, `object` is 0. It is 0 if this release
 * lacks the field, or it cannot be read. */
static inline uint64_t hotspot_field(const struct hotspot *vm, uint64_t object,
                                     enum layout_item field, size_t size)
{
    return hotspot_has(vm, field) ? runtime_number(&vm->runtime, object + vm->layout[field], size)
                                  : 0;
}

static inline uint64_t hotspot_pointer(const struct hotspot *vm, uint64_t object,
                                       enum layout_item field)
{
    return hotspot_field(vm, object, field, WORD);
}

static inline int32_t hotspot_int(const struct hotspot *vm, uint64_t object, enum layout_item field)
{
    return (int32_t)hotspot_field(vm, object, field, 4);
}

static inline bool hotspot_is_readable(const struct hotspot *vm, uint64_t address)
{
    uint8_t byte;

    return memory_read(vm->map, address, &byte, 1);
}

/* The word that is `slot` words from an address on a stack. */
static inline uint64_t hotspot_slot(const struct hotspot *vm, uint64_t base, int slot)
{
    return runtime_word(&vm->runtime, base + (uint64_t)slot * WORD);
}
