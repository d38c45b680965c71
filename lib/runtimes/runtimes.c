#include "lib/runtimes/runtimes.h"

#include "lib/base/utf8.h"
#include "lib/input/stream.h"

#include <stdarg.h>
#include <stdio.h>

static runtime_finder *const finders[] = {
    python_find, node_find, java_find, go_find, NULL,
};

static heap_hinter *const hinters[] = {
    python_hint_heap,
    node_hint_heap,
    java_hint_heap,
    go_hint_heap,
};

struct heap_hint runtimes_hint_heap(const struct snapshot *snapshot)
{
    struct heap_hint hint = {0};

    for (size_t i = 0; i < LENGTH(hinters) && !hint.is_read; i++)
        hint = hinters[i](snapshot);
    return hint;
}

bool runtime_maps_file(const struct snapshot *snapshot, bool (*is_runtimes)(const char *name))
{
    for (size_t i = 0; i < snapshot->notes.file_count; i++)
        if (!snapshot->notes.files[i].offset &&
            is_runtimes(basename(snapshot->notes.files[i].path)))
            return true;
    return false;
}

void runtimes_find(struct unwinder *unwinder)
{
    struct runtime **last = &unwinder->runtimes;

    for (runtime_finder *const *find = finders; *find; find++)
        if ((*last = (*find)(unwinder)))
            last = &(*last)->next;
    if (unwinder->runtimes && unwinder->space->input->stream)
        stream_expect_scattered_reads(unwinder->space->input->stream);
}

void runtime_warn_unread(const struct runtime *runtime, const char *format, ...)
{
    char reason[256];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    warnings_add(&runtime->unwinder->map->snapshot->warnings, "runtime-unread",
                 "%s, so the stacks show the runtime's frames and not the program's", reason);
}

uint64_t runtime_number(const struct runtime *runtime, uint64_t address, size_t size)
{
    return memory_number(runtime->unwinder->map, address, size);
}

uint64_t runtime_word(const struct runtime *runtime, uint64_t address)
{
    return runtime_number(runtime, address, arch_word_size(runtime->unwinder->arch));
}

const char *runtime_text(const struct runtime *runtime, uint64_t address, uint64_t length,
                         unsigned width)
{
    struct unwinder *unwinder = runtime->unwinder;
    uint8_t units[4 * MAX_RUNTIME_TEXT];
    size_t size = length * width;

    if (length > MAX_RUNTIME_TEXT || !IS_AMONG(width, 1, 2, 4) ||
        memory_read(unwinder->map, address, units, size) != size)
        return NULL;
    return utf8_from_units(&unwinder->arena, bytes_over(units, size, unwinder->space->format),
                           width);
}
