/* Walking a stack one frame at a time. */
#include "lib/api/handles.h"

struct inquest_cursor *inquest_cursor_create(struct inquest_process *process, size_t thread)
{
    ENTER_SESSION(process->session);
    struct inquest_cursor *cursor = malloc(sizeof *cursor);

    if (cursor)
        cursor_init(cursor, &process->unwinder, &process->snapshot.notes.threads[thread]);
    if (!shortage_check())
        return cursor;
    free(cursor);
    return NULL;
}

enum inquest_step inquest_step(struct inquest_cursor *cursor)
{
    struct inquest_process *process =
        (void *)((char *)cursor->unwinder - offsetof(struct inquest_process, unwinder));
    ENTER_SESSION(process->session);
    struct frame *frame = cursor->frame;
    enum inquest_step result = shortage_check() ? INQUEST_STEP_LIMIT : cursor_step(cursor);

    if (!shortage_check())
        return result;
    cursor->frame = frame;
    return INQUEST_STEP_LIMIT;
}

struct inquest_frame inquest_cursor_frame(const struct inquest_cursor *cursor)
{
    return cursor_frame(cursor);
}

bool inquest_cursor_register(const struct inquest_cursor *cursor, unsigned number, uint64_t *value)
{
    return cursor_register(cursor, number, value);
}

void inquest_cursor_destroy(struct inquest_cursor *cursor)
{
    free(cursor);
}

const char *inquest_trust_name(enum inquest_trust trust)
{
    static const char *const names[] = {
        [INQUEST_TRUST_CONTEXT] = "context",
        [INQUEST_TRUST_CFI] = "cfi",
        [INQUEST_TRUST_EXIDX] = "exidx",
        [INQUEST_TRUST_SIGNAL_FRAME] = "signal-frame",
        [INQUEST_TRUST_LINK_REGISTER] = "link-register",
        [INQUEST_TRUST_CODE_ANALYSIS] = "code-analysis",
        [INQUEST_TRUST_FRAME_POINTER] = "frame-pointer",
        [INQUEST_TRUST_SCAN] = "scan",
    };
    return names[trust];
}

const char *inquest_step_name(enum inquest_step step)
{
    switch (step) {
    case INQUEST_STEP_FRAME:
        return "frame";
    case INQUEST_STEP_OUTERMOST:
        return "outermost";
    case INQUEST_STEP_NO_UNWIND_INFO:
        return "no-unwind-info";
    case INQUEST_STEP_BAD_VERSION:
        return "bad-version";
    case INQUEST_STEP_INVALID_PC:
        return "bad-pc";
    case INQUEST_STEP_BAD_FRAME:
        return "bad-frame";
    case INQUEST_STEP_MEMORY_MISSING:
        return "memory-missing";
    default:
        return "limit";
    }
}
