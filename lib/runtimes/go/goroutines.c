/* Every goroutine's state and stack. Those that are alike are counted, and kept once. */
#include "lib/runtimes/go/go.h"

#include "lib/unwind/stack.h"

#include <inttypes.h>
#include <sys/param.h>

enum { RUNNING = 2, IN_SYSTEM_CALL = 3, WAITING = 4, LEAKED = 10, BEING_SCANNED = 0x1000 };
enum { MAX_KEPT_FRAMES = 1 << 15, MAX_REASON_SIZE = 64, REASON_COUNT = 256 };

/* By their numbers. The others are of goroutines that have ended, or have yet to be made. */
static const char *const states[] = {
    [1] = "runnable",  [RUNNING] = "running", [IN_SYSTEM_CALL] = "syscall", [WAITING] = "waiting",
    [8] = "copystack", [9] = "preempted",     [LEAKED] = "leaked",
};

struct goroutine_list {
    struct go *go;
    struct frame_model *model;
    uint64_t reason_table;
    const char *reasons[REASON_COUNT];
    struct table by_hash;
    uint64_t kept_frames, unread;
};

static const char *read_reason(struct go *go, uint64_t text, uint64_t length)
{
    struct bytes bytes = elf_file_bytes_at(go->tables->file, text - go->module->bias);

    return length && length <= MIN(MAX_REASON_SIZE, bytes_left(&bytes))
               ? arena_copy(&go->runtime.unwinder->arena, bytes.at, length)
               : NULL;
}

/* The reasons for waiting are renumbered in most releases, but their table always starts alike. */
static void consider_reason(struct go *go, uint64_t address, const uint64_t words[3], void *table)
{
    static const char second[] = "GC assist marking";
    const char *text = words[1] == strlen(second) ? read_reason(go, words[0], words[1]) : NULL;

    if (text && strcmp(text, second) == 0) {
        *(uint64_t *)table = address - 2 * go->word_size;
        /* Unlike the search, this keeps the words in a slim core. */
        runtime_word(&go->runtime, address);
        runtime_word(&go->runtime, address + 2 * go->word_size);
    }
}

static const char *state_of(struct goroutine_list *list, uint64_t g, uint64_t status)
{
    struct go *go = list->go;
    uint8_t reason = status == WAITING ? (uint8_t)go_field(go, g, G_WAIT_REASON) : 0;
    uint64_t entry = list->reason_table + 2 * go->word_size * reason;

    if (reason && list->reason_table && !list->reasons[reason])
        list->reasons[reason] = read_reason(go, runtime_word(&go->runtime, entry),
                                            runtime_word(&go->runtime, entry + go->word_size))
                                    ?: states[WAITING];
    return list->reasons[reason] ?: states[status];
}

/* A running goroutine has saved nothing. Its stack is the outer part of some thread's. */
static bool find_in_threads(struct goroutine_list *list, uint64_t g, struct inquest_stack *part)
{
    struct unwinder *unwinder = list->model->unwinder;
    struct go_range range = go_stack_of(list->go, g);

    for (size_t thread = 0; thread < unwinder->map->snapshot->notes.thread_count; thread++) {
        const struct inquest_stack *stack = frame_model_stack(list->model, thread);
        if (!stack || unwinder->steps_left < stack->count)
            return false;
        unwinder->steps_left -= stack->count;
        for (size_t i = 0; i < stack->count; i++) {
            if (!go_range_holds(range, stack->frames[i].sp))
                continue;
            *part = (struct inquest_stack){stack->frames + i, stack->count - i, .end = stack->end};
            if (i < stack->fold_at)
                *part = (struct inquest_stack){part->frames,  part->count,  stack->fold_at - i,
                                               stack->folded, stack->cycle, stack->end};
            return true;
        }
    }
    return false;
}

bool go_find_innermost(struct go *go, uint64_t g, struct frame *frame)
{
    uint64_t sp = go_field(go, g, G_SYSCALL_SP);

    if (sp)
        go_resume(go, go_field(go, g, G_SYSCALL_PC), sp, 0, frame);
    else
        go_resume(go, go_saved(go, g, SAVED_PC), sp = go_saved(go, g, SAVED_SP),
                  go_saved(go, g, SAVED_LINK), frame);
    return go_range_holds(go_stack_of(go, g), sp);
}

static uint64_t mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 32;
}

/* Most stacks have been seen before, so this walk keeps nothing. */
static uint64_t hash_stack(struct unwinder *unwinder, uint64_t hash, const struct frame *innermost)
{
    struct inquest_cursor cursor;
    enum inquest_step end;

    cursor_init_at(&cursor, unwinder, innermost);
    do
        hash = mix(hash, cursor.frame->pc);
    while ((end = cursor_step(&cursor)) > 0);
    return mix(hash, (uint64_t)end);
}

/* Returns the entry for all goroutines with this state and stack, or NULL. */
static struct inquest_goroutine *find_or_add(struct goroutine_list *list, uint64_t g,
                                             const char *state)
{
    struct go *go = list->go;
    struct unwinder *unwinder = go->runtime.unwinder;
    struct inquest_stack known = {.end = INQUEST_STEP_BAD_FRAME};
    struct frame innermost = {0};
    uint64_t hash = mix(0, (uintptr_t)state);
    /* A goroutine that lends its thread to the runtime can be marked as waiting all the while. */
    bool is_in_thread = state != states[IN_SYSTEM_CALL] &&
                        (state == states[RUNNING] || go_field(go, g, G_M)) &&
                        find_in_threads(list, g, &known);
    bool is_saved =
        !is_in_thread && state != states[RUNNING] && go_find_innermost(go, g, &innermost);

    if (is_saved)
        hash = hash_stack(unwinder, hash, &innermost);
    for (size_t i = 0; i < known.count; i++)
        hash = mix(hash, known.frames[i].pc);
    struct inquest_goroutine *goroutine = table_get(&list->by_hash, hash);
    if (goroutine || list->kept_frames >= MAX_KEPT_FRAMES)
        return goroutine;

    struct thread_frames frames = {is_saved ? stack_walk(unwinder, &innermost)
                                            : arena_copy(&unwinder->arena, &known, sizeof known)};
    if (!frames.stack || !(goroutine = ARENA_NEW(&unwinder->arena, struct inquest_goroutine)))
        return NULL;
    frame_model_name_stack(list->model, INQUEST_NO_THREAD, &frames);
    *goroutine =
        (struct inquest_goroutine){UINT64_MAX, state, 0, frames.stack, frames.named, frames.count};
    list->kept_frames += frames.count + 1;
    table_put(&list->by_hash, hash, goroutine);
    ARRAY_PUSH(&go->goroutines, goroutine);
    return goroutine;
}

static uint64_t status_of(const struct go *go, uint64_t g)
{
    return go_field(go, g, G_STATUS) & ~(uint64_t)BEING_SCANNED;
}

bool go_is_alive(const struct go *go, uint64_t g)
{
    uint64_t status = status_of(go, g);
    return status < LENGTH(states) && states[status];
}

static void count_goroutine(struct goroutine_list *list, uint64_t g)
{
    uint64_t status = status_of(list->go, g);

    if (g && (status >= LENGTH(states) || !states[status]))
        return;
    struct inquest_goroutine *goroutine = g && list->model->unwinder->steps_left
                                              ? find_or_add(list, g, state_of(list, g, status))
                                              : NULL;
    if (!goroutine) {
        list->unread++;
        return;
    }
    uint64_t id = go_field(list->go, g, G_ID);
    goroutine->id = MIN(goroutine->id, id);
    goroutine->count++;
}

static int compare_ids(const void *left, const void *right)
{
    const struct inquest_goroutine *const *a = left, *const *b = right;
    return COMPARE((*a)->id, (*b)->id);
}

static void list_goroutines(struct go *go, struct frame_model *model)
{
    struct goroutine_list list = {go, model};

    go_search(go, go->tables->data, consider_reason, &list.reason_table);
    for (uint64_t i = 0; i < go->g_count && !shortage_check(); i++)
        count_goroutine(&list, go_g_at(go, i));
    table_deinit(&list.by_hash);
    ARRAY_SORT(&go->goroutines, compare_ids);
    if (list.unread)
        warnings_add(&model->unwinder->map->snapshot->warnings, "goroutines-unread",
                     "%" PRIu64 " goroutines are left out: they are not in the core, or there are "
                     "too many different stacks",
                     list.unread);
}

const struct inquest_goroutine *go_goroutine(struct runtime *runtime, struct frame_model *model,
                                             size_t index)
{
    struct go *go = (struct go *)runtime;

    if (!go->goroutines_sought && go_read_scheduler(go))
        list_goroutines(go, model);
    go->goroutines_sought = true;
    return index < go->goroutines.count ? go->goroutines.items[index] : NULL;
}
