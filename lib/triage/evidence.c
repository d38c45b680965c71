/* Reading the crashed process for the rules of triage. */
#include "lib/triage/triage.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/param.h>

enum { LEFT_BEHIND = 12 << 10, MAX_WINDOW_SIZE = 64 << 10 };

bool triage_conclude(struct triage *triage, const char *cause, const char *format, ...)
{
    char summary[512];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(summary, sizeof summary, format, arguments);
    va_end(arguments);
    triage->verdict->cause = cause;
    triage->verdict->summary = arena_string(triage->arena, summary);
    return true;
}

bool triage_code_is(const struct triage *triage, const char *name)
{
    return triage->signal.code_name && strcmp(triage->signal.code_name, name) == 0;
}

const struct inquest_named_frame *triage_named_frame(const struct triage *triage, size_t index)
{
    const struct thread_frames *thread = triage->crashed;

    for (size_t i = 0; index < triage->frame_count && i < thread->count; i++)
        if (thread->named[i].machine == &triage->frames[index] &&
            thread->named[i].kind == INQUEST_FRAME_MACHINE)
            return &thread->named[i];
    return NULL;
}

const char *triage_function(const struct triage *triage, size_t index)
{
    const struct inquest_named_frame *frame = triage_named_frame(triage, index);
    return frame ? frame->location->function : NULL;
}

uint64_t triage_number(const struct triage *triage, uint64_t address, size_t size)
{
    return memory_number(triage->modules, address, size);
}

uint64_t triage_word(const struct triage *triage, uint64_t address)
{
    return triage_number(triage, address, triage->word_size);
}

char *triage_text(const struct triage *triage, uint64_t address, size_t limit)
{
    unsigned char text[MAX_MESSAGE_SIZE];
    size_t size = MIN(limit, sizeof text), length = 0;

    /* To the end of the page first, which is nearly always enough. */
    size_t got =
        memory_read(triage->modules, address, text, MIN(size, CHUNK_SIZE - address % CHUNK_SIZE));
    if (got && !memchr(text, '\0', got))
        got += memory_read(triage->modules, address + got, text + got, size - got);
    for (; length < got && text[length]; length++)
        if (text[length] < ' ' && !isspace(text[length]) && text[length] != '\033' &&
            text[length] != '\a')
            return NULL;
    while (length && isspace(text[length - 1]))
        length--;
    return length ? arena_copy(triage->arena, text, length) : NULL;
}

bool triage_is_writable(const struct triage *triage, uint64_t address)
{
    const struct segment *segment = address_space_segment(&triage->snapshot->space, address);
    return segment && segment->flags & PF_W;
}

struct stack_window triage_window(const struct triage *triage, size_t depth)
{
    uint64_t sp = triage->frames->sp, top = triage->frames[MIN(depth, triage->frame_count - 1)].sp;
    const struct segment *stack = snapshot_stack_segment(triage->snapshot, sp);

    if (!stack || sp < stack->start)
        return (struct stack_window){0};
    uint64_t start = sp - MIN(sp - stack->start, LEFT_BEHIND);
    return (struct stack_window){start,
                                 MIN(MIN(MAX(top, sp), start + MAX_WINDOW_SIZE), stack->end)};
}
