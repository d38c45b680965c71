#include "notes/notes.h"

#include <stdlib.h>

/* The parts of elf_prstatus and siginfo_t that depend on the word size alone. */
static const struct word_layout {
    uint8_t status_signal, status_blocked, status_tid, status_registers, signal_details;
} layout_32 = {12, 20, 24, 72, 12}, layout_64 = {12, 24, 32, 112, 16};

/* elf_prpsinfo varies with the word size and the width of a uid; its size tells which. */
static const struct process_layout {
    uint8_t size, uid, uid_size, pid, name;
} process_layouts[] = {{124, 8, 2, 12, 28}, {128, 8, 4, 16, 32}, {136, 16, 4, 24, 40}};

static const struct word_layout *word_layout_of(struct bytes body)
{
    return body.format.word_size == 8 ? &layout_64 : &layout_32;
}

static enum notes_status count_as_damaged(struct notes *notes)
{
    notes->damaged_count++;
    return NOTES_OK;
}

static enum notes_status add_thread(struct notes *notes, struct bytes body)
{
    const struct word_layout *layout = word_layout_of(body);
    struct bytes registers = bytes_from(body, layout->status_registers);

    notes->skipping_thread = bytes_left(&registers) < notes->layout->general_size;
    if (notes->skipping_thread)
        return count_as_damaged(notes);
    if (notes->thread_count == NOTES_MAX_THREADS)
        return NOTES_TOO_MANY_THREADS;
    if (notes->thread_count == notes->thread_capacity) {
        size_t capacity = notes->thread_capacity ? 2 * notes->thread_capacity : 4;
        struct thread_note *threads = reallocarray(notes->threads, capacity, sizeof *threads);
        if (!threads)
            return NOTES_NO_MEMORY;
        notes->threads = threads;
        notes->thread_capacity = capacity;
    }
    struct thread_note *thread = &notes->threads[notes->thread_count++];
    *thread = (struct thread_note){
        .tid = (int32_t)bytes_at(body, layout->status_tid, 4),
        .current_signal = (int)bytes_at(body, layout->status_signal, 2),
        .blocked_signals = bytes_at(body, layout->status_blocked, body.format.word_size),
    };
    memcpy(thread->general, registers.at, notes->layout->general_size);
    return NOTES_OK;
}

static enum notes_status add_process(struct notes *notes, struct bytes body)
{
    struct process_note *process = &notes->process;

    for (size_t i = 0; i < sizeof process_layouts / sizeof *process_layouts; i++) {
        const struct process_layout *layout = &process_layouts[i];
        if (layout->size != bytes_left(&body))
            continue;
        process->present = true;
        process->pid = (int32_t)bytes_at(body, layout->pid, 4);
        process->uid = (uint32_t)bytes_at(body, layout->uid, layout->uid_size);
        memcpy(process->name, body.at + layout->name, sizeof process->name - 1);
        memcpy(process->arguments, body.at + layout->name + sizeof process->name - 1,
               sizeof process->arguments - 1);
        /* The kernel turns each argument's terminator into a space, the last one too. */
        size_t length = strlen(process->arguments);
        if (length && process->arguments[length - 1] == ' ')
            process->arguments[length - 1] = '\0';
        return NOTES_OK;
    }
    return count_as_damaged(notes);
}

struct signal_note signal_note_parse(struct bytes body)
{
    size_t details = word_layout_of(body)->signal_details;

    return (struct signal_note){
        .number = (int32_t)bytes_at(body, 0, 4),
        .code = (int32_t)bytes_at(body, 8, 4),
        .address = bytes_at(body, details, body.format.word_size),
        .sender_pid = (int32_t)bytes_at(body, details, 4),
        .sender_uid = (uint32_t)bytes_at(body, details + 4, 4),
    };
}

static enum notes_status add_auxv(struct notes *notes, struct bytes body)
{
    for (;;) {
        uint64_t type = bytes_word(&body), value = bytes_word(&body);
        if (body.failed || type == AT_NULL)
            return NOTES_OK;
        if (type < AUXV_KEPT)
            notes->auxv[type] = value;
    }
}

static int compare_mappings(const void *left, const void *right)
{
    const struct file_mapping *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

/* Some writers state a page size, yet give offsets in bytes. Counted in pages, the offsets of a
 * program's own segments are never all multiples of the page size. */
static uint64_t offset_unit(struct bytes entries, uint64_t page_size)
{
    while (page_size && bytes_left(&entries)) {
        bytes_skip(&entries, 2 * (size_t)entries.format.word_size);
        if (bytes_word(&entries) % page_size)
            return page_size;
    }
    return 1;
}

static enum notes_status add_files(struct notes *notes, struct bytes body)
{
    uint64_t count = bytes_word(&body), page_size = bytes_word(&body);
    size_t entry_size = body.format.word_size == 8 ? 24 : 12;

    if (notes->files || body.failed || count > bytes_left(&body) / entry_size)
        return count_as_damaged(notes);
    struct bytes entries = bytes_take(&body, count * entry_size);
    uint64_t unit = offset_unit(entries, page_size);
    notes->files = calloc(count + 1, sizeof *notes->files);
    notes->paths = malloc(bytes_left(&body) + 1);
    if (!notes->files || !notes->paths)
        return NOTES_NO_MEMORY;
    memcpy(notes->paths, body.at, bytes_left(&body));

    struct bytes paths = bytes_over(notes->paths, bytes_left(&body), body.format);
    while (bytes_left(&entries)) {
        struct file_mapping *file = &notes->files[notes->file_count];
        file->start = bytes_word(&entries);
        file->end = bytes_word(&entries);
        file->offset = bytes_word(&entries) * unit;
        file->path = bytes_string(&paths);
        notes->file_count += !paths.failed && file->start < file->end;
    }
    qsort(notes->files, notes->file_count, sizeof *notes->files, compare_mappings);
    return notes->file_count == count ? NOTES_OK : count_as_damaged(notes);
}

static enum notes_status add_register_set(struct notes *notes, struct thread_note *thread,
                                          const struct note *note)
{
    const struct register_set *set = notes->layout->sets;

    while (set->owner && !note_is_of_core(note, set->type))
        set++;
    if (!set->owner || !(set->needed_for_unwinding || notes->keep_all_registers) ||
        bytes_left(&note->body) < set->size || thread_note_set(thread, set->type))
        return NOTES_OK;

    struct register_note *copy = malloc(sizeof *copy + set->size), **last = &thread->sets;
    if (!copy)
        return NOTES_NO_MEMORY;
    *copy = (struct register_note){.set = set};
    memcpy(copy->bytes, note->body.at, set->size);
    while (*last)
        last = &(*last)->next;
    *last = copy;
    return NOTES_OK;
}

enum notes_status notes_add(struct notes *notes, const struct note *note)
{
    if (note_is_of_core(note, NT_PRSTATUS))
        return add_thread(notes, note->body);
    if (note_is_of_core(note, NT_PRPSINFO))
        return add_process(notes, note->body);
    if (note_is_of_core(note, NT_AUXV))
        return add_auxv(notes, note->body);
    if (note_is_of_core(note, NT_FILE))
        return add_files(notes, note->body);
    if (note_is(note, NOTE_OWNER_INQUEST, NT_INQUEST_ID) && bytes_left(&note->body) == ID_SIZE) {
        memcpy(notes->original_id, note->body.at, ID_SIZE);
        notes->has_original_id = true;
        return NOTES_OK;
    }
    if (note_is(note, NOTE_OWNER_INQUEST, NT_INQUEST_TEST) &&
        bytes_left(&note->body) == TEST_NAME_SIZE + TEST_EXPECTED_SIZE) {
        memcpy(notes->test.name, note->body.at, TEST_NAME_SIZE - 1);
        memcpy(notes->test.expected, note->body.at + TEST_NAME_SIZE, TEST_EXPECTED_SIZE - 1);
        notes->test.is_present = true;
        return NOTES_OK;
    }

    /* All other notes belong to the thread whose PRSTATUS came last. */
    if (!notes->thread_count || notes->skipping_thread)
        return NOTES_OK;
    struct thread_note *thread = &notes->threads[notes->thread_count - 1];
    if (!note_is_of_core(note, NT_SIGINFO))
        return add_register_set(notes, thread, note);
    if (bytes_left(&note->body) < word_layout_of(note->body)->signal_details + 8u)
        return count_as_damaged(notes);
    thread->signal = signal_note_parse(note->body);
    return NOTES_OK;
}

const uint8_t *thread_note_set(const struct thread_note *thread, uint32_t type)
{
    for (const struct register_note *note = thread->sets; note; note = note->next)
        if (note->set->type == type)
            return note->bytes;
    return NULL;
}

void notes_deinit(struct notes *notes)
{
    for (size_t i = 0; i < notes->thread_count; i++) {
        struct register_note *next;
        for (struct register_note *note = notes->threads[i].sets; note; note = next) {
            next = note->next;
            free(note);
        }
    }
    free(notes->threads);
    free(notes->files);
    free(notes->paths);
}
