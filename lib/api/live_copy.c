#include "lib/api/live_copy.h"

#include "lib/api/handles.h"
#include "lib/base/cleanup.h"
#include "lib/process/maps.h"
#include "lib/process/proc.h"
#include "lib/process/written_pages.h"

#include <fcntl.h>
#include <sys/param.h>

/* The kernel's own mappings, such as the vDSO, are small, and their pages pass for a file's. */
enum { COPIED_WHOLE = 64 << 10, STACK_BELOW = 4 << 10, STACK_ABOVE = 1 << 20 };

/* Only a sanitizer's shadow is so large. It is left out, as it is from a core. */
static const uint64_t SHADOW_SIZE = 1ull << 40;

static bool add_piece(struct live_copy *copy, pid_t tid, int pagemap, const struct piece *piece)
{
    struct snapshot *snapshot = &copy->process->snapshot;
    const struct file_mapping *mapping = snapshot_file_at(snapshot, piece->start);
    const struct pinned_file *file =
        mapping ? pinned_files_add(&copy->process->session->finder.pinned, tid, mapping->path,
                                   mapping->start, mapping->end)
                : NULL;
    struct memory_range whole = {piece->start, piece->end};

    if (piece->end - piece->start >= SHADOW_SIZE)
        return ARRAY_PUSH(&copy->memory->written, whole);
    /* A writable mapping may be shared, and a deleted file may not be the one that was opened, so
     * both are copied whole. */
    if (mapping ? !file || path_is_deleted(mapping->path) ||
                      address_space_segment(&snapshot->space, piece->start)->flags & PF_W
                : piece->end - piece->start <= COPIED_WHOLE)
        return ARRAY_PUSH(&copy->memory->written, whole);
    if (file && !ARRAY_PUSH(&copy->memory->files,
                            (struct memory_range){piece->start, piece->end, &file->fd,
                                                  file_mapping_offset(mapping, piece->start)}))
        return false;
    return written_pages_find(pagemap, piece->start, piece->end, &copy->memory->written);
}

bool live_copy_start(struct live_copy *copy, struct inquest_process *process, pid_t tid,
                     bool is_ending)
{
    AUTO_CLOSE int pagemap = open(proc_path(tid, "pagemap").text, O_RDONLY | O_CLOEXEC);

    *copy = (struct live_copy){process, calloc(1, sizeof *copy->memory)};
    process->session->finder.pinned.copies_programs = is_ending;
    ARRAY_FOR_EACH (piece, &process->snapshot.space.pieces)
        if (!copy->memory || !add_piece(copy, tid, pagemap, piece)) {
            memory_copy_destroy(copy->memory);
            return false;
        }
    if (copy->memory)
        ARRAY_FOR_EACH (range, &copy->memory->written)
            if (range->end - range->start < SHADOW_SIZE)
                copy->written_size += range->end - range->start;
    return copy->memory;
}

void live_copy_log_reads(struct live_copy *copy, struct page_log *log)
{
    copy->process->snapshot.input.log = log;
}

static void take_range(struct live_copy *copy, uint64_t start, uint64_t end)
{
    memory_copy_add(copy->memory, copy->process->snapshot.input.fd, start, end);
}

static void take_page(struct live_copy *copy, uint64_t address)
{
    uint64_t page = address - address % COPIED_PAGE_SIZE;

    if (memory_ranges_find(&copy->memory->written, page))
        take_range(copy, page, page + COPIED_PAGE_SIZE);
}

/* Breadth first from the stacks and registers, as variables are followed. */
static void take_reachable(struct live_copy *copy, uint64_t limit)
{
    const struct snapshot *snapshot = &copy->process->snapshot;
    struct byte_format format = snapshot->space.format;
    CLEANUP(table_deinit) struct table seen = {0};
    ARRAY(uint64_t) queue = {0};
    uint8_t bytes[COPIED_PAGE_SIZE];

    for (size_t i = 0; i < snapshot->notes.thread_count; i++) {
        const struct thread_note *thread = &snapshot->notes.threads[i];
        uint64_t sp = arch_thread_sp(snapshot->arch, thread);
        const struct segment *stack = snapshot_stack_segment(snapshot, sp);
        for (size_t at = 0; at < snapshot->notes.layout->general_size; at += format.word_size)
            ARRAY_PUSH(&queue, bytes_decode(thread->general + at, format.word_size, format));
        if (stack)
            for (uint64_t at = MAX(sp, stack->start) - STACK_BELOW;
                 at < MIN(stack->end, MAX(sp, stack->start) + STACK_ABOVE); at += sizeof bytes)
                ARRAY_PUSH(&queue, at);
    }
    for (size_t i = 0; i < queue.count && copy->memory->size < limit; i++) {
        uint64_t page = queue.items[i] - queue.items[i] % sizeof bytes;
        take_page(copy, page);
        if (!table_get(&copy->memory->pages, page))
            continue;
        size_t size = memory_copy_read(copy->memory, page, bytes, sizeof bytes);
        for (size_t at = 0; at < size && queue.count < limit / sizeof bytes;
             at += format.word_size) {
            uint64_t target = bytes_decode(bytes + at, format.word_size, format) & -sizeof bytes;
            if (target && !table_get(&seen, target) &&
                memory_ranges_find(&copy->memory->written, target) &&
                table_put(&seen, target, copy))
                ARRAY_PUSH(&queue, target);
        }
    }
    free(queue.items);
}

/* Small mappings first: modules' data, and the tables of the loader and of runtimes. */
static void take_by_size(struct live_copy *copy, uint64_t limit)
{
    for (uint64_t low = 0, high = COPIED_WHOLE; low < limit; low = high, high *= 4)
        ARRAY_FOR_EACH (range, &copy->memory->written) {
            uint64_t size = range->end - range->start;
            if (size > low && size <= high && copy->memory->size + size <= limit)
                take_range(copy, range->start, range->end);
        }
}

void live_copy_take(struct live_copy *copy, const struct page_log *log, uint64_t budget)
{
    struct input *input = &copy->process->snapshot.input;
    const struct table *read_already = &copy->process->snapshot.space.chunks_read;

    for (size_t i = 0; log && i < MIN(log->count, MAX_LOGGED_PAGES); i++)
        take_page(copy, log->addresses[i]);
    if (copy->written_size > budget) {
        for (size_t i = 0; i < read_already->capacity; i++)
            if (read_already->slots[i].value)
                take_page(copy, read_already->slots[i].key);
        budget += copy->memory->size;
        take_reachable(copy, budget / 2);
        take_by_size(copy, budget);
    } else {
        take_by_size(copy, 2 * budget);
    }
    input->copy = copy->memory;
    cleanup_close(&input->fd);
}

void live_copy_finish(struct live_copy *copy)
{
    pinned_files_finish(&copy->process->session->finder.pinned);
}

static void set_overlay(struct snapshot *snapshot, const struct thread_sample *sample)
{
    struct memory_copy *memory = snapshot->input.copy;

    memory->overlay = sample ? sample->stack : NULL;
    memory->overlay_start = sample ? sample->sp : 0;
    memory->overlay_size = sample ? sample->stack_size : 0;
    snapshot->space.latest = (struct chunk){0};
    memset(snapshot->space.cache, 0, sizeof snapshot->space.cache);
}

size_t live_copy_unwind_sample(struct inquest_process *process, const struct thread_sample *sample,
                               struct inquest_frame *frames, size_t room)
{
    ENTER_SESSION(process->session);
    struct thread_note thread = {0};
    struct inquest_cursor cursor;
    enum inquest_step step = INQUEST_STEP_FRAME;
    size_t count = 0;

    memcpy(thread.general, sample->general, sizeof thread.general);
    set_overlay(&process->snapshot, sample);
    cursor_init(&cursor, &process->unwinder, &thread);
    for (; step == INQUEST_STEP_FRAME && count < room; step = cursor_step(&cursor))
        frames[count++] = cursor_frame(&cursor);
    set_overlay(&process->snapshot, NULL);
    return step == INQUEST_STEP_FRAME ? 0 : count;
}
