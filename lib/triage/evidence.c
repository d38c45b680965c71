/* Reading the crashed process for the rules of triage. */
#include "lib/base/cleanup.h"
#include "lib/triage/triage.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/param.h>

enum { LEFT_BEHIND = 12 << 10, MAX_WINDOW_SIZE = 64 << 10 };

void triage_conclude(struct triage *triage, const char *cause, const char *format, ...)
{
    char summary[512];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(summary, sizeof summary, format, arguments);
    va_end(arguments);
    triage->verdict->cause = cause;
    triage->verdict->summary = arena_string(triage->arena, summary);
}

int frames_find(struct inquest_process *process, const struct inquest_frame *frames, size_t count,
                size_t depth, const char *const *words)
{
    for (size_t i = 0; i < MIN(count, depth) && frames[i].trust != INQUEST_TRUST_SCAN; i++) {
        size_t location_count = 0;
        const struct inquest_location *locations =
            frames[i].not_code
                ? NULL
                : inquest_symbolize(process, frames[i].lookup_address, &location_count);
        for (size_t j = 0; j < location_count; j++)
            for (const char *const *word = words; locations[j].function && *word; word++)
                if (**word == '=' ? strcmp(locations[j].function, *word + 1) == 0
                                  : strstr(locations[j].function, *word) != NULL)
                    return (int)i;
    }
    return -1;
}

uint64_t triage_number(const struct triage *triage, uint64_t address, size_t size)
{
    uint8_t bytes[8];

    if (inquest_read_memory(triage->process, address, bytes, size) != size)
        return 0;
    return bytes_decode(bytes, size, triage->snapshot->space.format);
}

uint64_t triage_word(const struct triage *triage, uint64_t address)
{
    return triage_number(triage, address, triage->snapshot->space.format.word_size);
}

char *triage_text(const struct triage *triage, uint64_t address, size_t limit)
{
    unsigned char text[MAX_MESSAGE_SIZE];
    size_t size = MIN(limit, sizeof text), length = 0;

    /* To the end of the page first, which is nearly always enough. */
    size_t got = inquest_read_memory(triage->process, address, text,
                                     MIN(size, CHUNK_SIZE - address % CHUNK_SIZE));
    if (got && !memchr(text, '\0', got))
        got += inquest_read_memory(triage->process, address + got, text + got, size - got);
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
        bytes ? inquest_read_memory(triage->process, window.start, bytes, window.end - window.start)
              : 0;
    uint64_t found = 0;

    for (char *at = bytes;
         size && (at = memmem(at, size - (size_t)(at - bytes), text, strlen(text))); at++)
        found = window.start + (uint64_t)(at - bytes);
    return found;
}
