/* Reads ThreadSanitizer's ReportDesc. That sanitizer runs only on 64-bit machines. */
#include "lib/triage/sanitizers/report_text.h"

#include <inttypes.h>

enum { DEPTH = 16, MAX_ITEMS = 32, MAX_FRAMES = 32 };
/* Each of these is a vector of pointers: its start, its end, and the end of its room. */
enum { STACKS = 16, ACCESSES = 40, VECTOR_SIZE = 24 };
enum { THREAD_STACK = 40, FRAME_NEXT = 0, FRAME_ADDRESS = 8 };
enum { THREAD_LEAK = 5, LOCK_ORDER = 14 };

struct layout {
    uint8_t mutexes, threads; /* more vectors */
    uint8_t access_stack;
};

/* That of gcc 8 to clang 19, and that of gcc 16. */
static const struct layout layouts[] = {{88, 112, 56}, {112, 136, 72}};

static const char *const kinds[] = {
    "data race",
    "data race on vptr",
    "heap-use-after-free",
    "heap-use-after-free",
    "race on external object",
    [THREAD_LEAK] = "thread leak",
    "destroy of a locked mutex",
    "double lock of a mutex",
    "use of an invalid mutex",
    "unlock of an unlocked mutex",
    "read lock of a write locked mutex",
    "read unlock of a write locked mutex",
    "signal-unsafe call inside of a signal",
    "signal handler spoils errno",
    [LOCK_ORDER] = "lock-order-inversion",
};

static uint64_t item_count(const struct triage *triage, uint64_t vector)
{
    return (triage_word(triage, vector + 8) - triage_word(triage, vector)) / 8;
}

static uint64_t item(const struct triage *triage, uint64_t vector, uint64_t index)
{
    return index < item_count(triage, vector)
               ? triage_word(triage, triage_word(triage, vector) + 8 * index)
               : 0;
}

/* Where the pointer to the stack of the finding itself is kept. */
static uint64_t own_stack(const struct triage *triage, const struct layout *layout, uint64_t report,
                          uint64_t kind)
{
    return kind < THREAD_LEAK    ? item(triage, report + ACCESSES, 0) + layout->access_stack
           : kind == THREAD_LEAK ? item(triage, report + layout->threads, 0) + THREAD_STACK
                                 : triage_word(triage, report + STACKS);
}

static uint64_t first_frame(const struct triage *triage, uint64_t stack_pointer)
{
    return triage_word(triage, triage_word(triage, stack_pointer));
}

static bool is_report(const struct triage *triage, const struct layout *layout, uint64_t report)
{
    if (report % 8 || !triage_is_writable(triage, report))
        return false;
    uint64_t kind = triage_number(triage, report, 4);
    for (uint64_t vector = report + STACKS; vector <= report + layout->threads;
         vector += VECTOR_SIZE)
        if (kind >= LENGTH(kinds) || item_count(triage, vector) > MAX_ITEMS ||
            triage_word(triage, vector + 16) < triage_word(triage, vector + 8))
            return false;
    if (kind == LOCK_ORDER && !item_count(triage, report + layout->mutexes))
        return false;
    uint64_t frame = first_frame(triage, own_stack(triage, layout, report, kind));
    return memory_is_executable(triage->modules, triage_word(triage, frame + FRAME_ADDRESS));
}

/* The addresses are those of returns. Inlined calls repeat an address, and the reader drops a
 * repeat if its line differs. */
static const char *add_stack(const struct triage *triage, const char *text, const char *heading,
                             uint64_t stack_pointer)
{
    uint64_t frame = first_frame(triage, stack_pointer);

    text = text ? arena_format(triage->arena, "%s%s\n", text, heading) : NULL;
    for (int i = 0; text && frame && i < MAX_FRAMES;
         i++, frame = triage_word(triage, frame + FRAME_NEXT))
        text = arena_format(triage->arena, "%s#%d 0x%" PRIx64 " %d\n", text, i,
                            triage_word(triage, frame + FRAME_ADDRESS) - 1, i);
    return text;
}

static const char *describe(const struct triage *triage, const struct layout *layout,
                            uint64_t report)
{
    uint64_t kind = triage_number(triage, report, 4), own = own_stack(triage, layout, report, kind),
             stacks = item_count(triage, report + STACKS);
    const char *text = arena_format(triage->arena, "WARNING: ThreadSanitizer: %s\n", kinds[kind]);

    if (kind == THREAD_LEAK)
        return add_stack(triage, text, "Thread created by its parent at:", own);
    if (kind != LOCK_ORDER)
        return add_stack(triage, add_stack(triage, text, "", own),
                         "Previous access by another thread:",
                         item(triage, report + ACCESSES, 1) + layout->access_stack);
    /* With second_deadlock_stack=1, every other one is where the first mutex was taken. */
    uint64_t step = stacks > item_count(triage, report + layout->mutexes) ? 2 : 1;
    for (uint64_t i = 0; i < stacks; i += step)
        text = add_stack(triage, text, "Mutex acquired here while holding another:", own + 8 * i);
    return text;
}

const char *thread_sanitizer_report(struct triage *triage)
{
    struct stack_window window = triage_window(triage, DEPTH);

    for (uint64_t at = triage->frames->sp; triage->word_size == 8 && at < window.end; at += 8)
        for (const struct layout *layout = layouts; layout < layouts + LENGTH(layouts); layout++)
            if (is_report(triage, layout, triage_word(triage, at)))
                return describe(triage, layout, triage_word(triage, at));
    return NULL;
}
