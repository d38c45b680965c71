/* Reading the crashed process for the rules of triage. */
#include "lib/base/cleanup.h"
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

int frames_find(const struct thread_frames *thread, const struct inquest_frame *first, size_t depth,
                const char *const *words)
{
    for (size_t i = 0; i < thread->count; i++) {
        const struct inquest_frame *machine = thread->named[i].machine;
        const char *function = thread->named[i].location->function;
        if (machine < first)
            continue;
        if ((size_t)(machine - first) >= depth || machine->trust == INQUEST_TRUST_SCAN)
            break;
        for (const char *const *word = words; function && *word; word++)
            if (**word == '=' ? strcmp(function, *word + 1) == 0 : strstr(function, *word) != NULL)
                return (int)(machine - first);
    }
    return -1;
}

uint64_t triage_number(const struct triage *triage, uint64_t address, size_t size)
{
    uint8_t bytes[8];

    if (memory_read(triage->modules, address, bytes, size) != size)
        return 0;
    return bytes_decode(bytes, size, triage->snapshot->space.format);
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

uint64_t triage_find_text(const struct triage *triage, struct stack_window window, const char *text)
{
    AUTO_FREE char *bytes = malloc(window.end - window.start + 1);
    size_t size =
        bytes ? memory_read(triage->modules, window.start, bytes, window.end - window.start) : 0;
    uint64_t found = 0;

    for (char *at = bytes;
         size && (at = memmem(at, size - (size_t)(at - bytes), text, strlen(text))); at++)
        found = window.start + (uint64_t)(at - bytes);
    return found;
}
