#include "lib/slim/selection.h"

#include "lib/modules/discovery.h"

#include <sys/param.h>

enum {
    RED_ZONE = 512,
    /* Above the last frame lie the thread's own data, or the frames that were not reached. */
    ABOVE_LAST_FRAME = 1 << 20,
    ABOVE_LAST_FRAME_IN_HEAP = 4 << 10,
    /* glibc's struct pthread, and a link map entry, both fit around a pointer into them. */
    AROUND_POINTER = 2304,
    MAX_LIBRARY_DATA = 256 << 10,
};

static void keep(struct selection *selection, uint64_t start, uint64_t end)
{
    struct span span = {start - start % CHUNK_SIZE, roundup(end, CHUNK_SIZE)};

    if (span.start < span.end && !ARRAY_PUSH(&selection->spans, span))
        selection->failed = true;
}

static void keep_stretch(struct selection *selection, const struct segment *stack, uint64_t low,
                         uint64_t high, bool is_whole)
{
    uint64_t above = stack->end - MIN(high, stack->end);

    /* A stack that ends far from the end of its mapping is one object among others. */
    if (above > ABOVE_LAST_FRAME)
        above = is_whole ? ABOVE_LAST_FRAME_IN_HEAP : ABOVE_LAST_FRAME;
    keep(selection, MAX(stack->start, low - MIN(low, RED_ZONE)), high + above);
}

static void keep_stack(struct selection *selection, const struct snapshot *snapshot,
                       const struct inquest_stack *stack)
{
    for (size_t first = 0, last; first < stack->count; first = last + 1) {
        const struct inquest_frame *frames = stack->frames;
        const struct segment *segment = snapshot_stack_segment(snapshot, frames[first].sp);
        for (last = first; segment && last + 1 < stack->count; last++)
            if (frames[last + 1].sp < frames[last].sp || frames[last + 1].sp > segment->end ||
                (frames[last].signal_trampoline &&
                 frames[last + 1].sp - frames[last].sp > ABOVE_LAST_FRAME))
                break;
        if (segment)
            keep_stretch(selection, segment, frames[first].sp, frames[last].sp,
                         last + 1 < stack->count || stack->end == INQUEST_STEP_OUTERMOST);
    }
}

/* The loader's data points at the list of libraries, and at the first thread's descriptor. */
static void keep_pointed_at(struct selection *selection, struct snapshot *snapshot,
                            struct span data)
{
    uint64_t word;

    for (uint64_t at = data.start; at < data.end; at += snapshot->space.format.word_size) {
        const struct segment *segment = address_space_word(&snapshot->space, at, &word)
                                            ? address_space_segment(&snapshot->space, word)
                                            : NULL;
        if (segment && segment->flags & PF_W)
            keep(selection, word - MIN(word - segment->start, AROUND_POINTER),
                 word + MIN(segment->end - word, AROUND_POINTER));
    }
}

static bool holds_thread_lists(const struct module *module)
{
    const char *name = basename(module->info.path);
    return !strncmp(name, "libc.so", 7) || !strncmp(name, "libc-", 5) ||
           !strncmp(name, "libpthread", 10);
}

static void keep_module(struct selection *selection, struct snapshot *snapshot,
                        const struct module *module)
{
    uint64_t loader = snapshot->notes.auxv[AT_BASE];
    bool is_loader = loader >= module->info.start && loader < module->info.end;

    if (module->is_vdso)
        keep(selection, module->info.start, module->info.end);
    for (size_t i = 0; i < module->layout.count; i++) {
        const struct elf_segment *segment = &module->layout.segments[i];
        struct span span = {module->bias + segment->address};
        bool is_data = segment->type == PT_LOAD && segment->flags & PF_W;
        span.end = span.start +
                   MIN(is_loader ? segment->memory_size : segment->file_size, MAX_LIBRARY_DATA);
        if (segment->type == PT_DYNAMIC || (is_data && (is_loader || holds_thread_lists(module))))
            keep(selection, span.start, span.end);
        if (is_data && is_loader)
            keep_pointed_at(selection, snapshot, span);
    }
}

static void ignore_entry(struct module_map *map, const struct link_map_entry *entry)
{
    (void)map, (void)entry;
}

static int compare_spans(const void *left, const void *right)
{
    const struct span *a = left, *b = right;
    return COMPARE(a->start, b->start);
}

static void merge(struct selection *selection)
{
    struct span *spans = selection->spans.items;
    size_t count = 0;

    ARRAY_SORT(&selection->spans, compare_spans);
    ARRAY_FOR_EACH (span, &selection->spans)
        if (count && span->start <= spans[count - 1].end)
            spans[count - 1].end = MAX(spans[count - 1].end, span->end);
        else
            spans[count++] = *span;
    selection->spans.count = count;
}

void selection_init(struct selection *selection, struct inquest_process *process)
{
    struct snapshot *snapshot = &process->snapshot;
    const struct table *read = &snapshot->space.chunks_read;

    *selection = (struct selection){0};
    for (size_t i = 0; i < process->info.thread_count && !selection->failed; i++) {
        const struct inquest_stack *stack = inquest_stack(process, i);
        selection->failed = !stack;
        if (stack)
            keep_stack(selection, snapshot, stack);
    }
    ARRAY_FOR_EACH (module, &process->modules.modules)
        keep_module(selection, snapshot, *module);
    link_map_each(&process->modules, ignore_entry);
    for (size_t i = 0; i < read->capacity; i++)
        if (read->slots[i].value)
            keep(selection, read->slots[i].key, read->slots[i].key + 1);
    merge(selection);
}
