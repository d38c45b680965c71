#include "lib/triage/sanitizers/printed_stack.h"

#include "lib/base/text.h"
#include "lib/triage/known_frames.h"

#include <fnmatch.h>
#include <sys/param.h>

enum { MAX_FRAMES = 64, MAX_RUNTIME_DEPTH = 32, KEPT_TAIL = 512 };

bool sanitizer_next_line(const char **at, char line[MAX_PRINTED_LINE])
{
    const char *end = strchrnul(*at, '\n');
    size_t length = 0;

    if (!**at)
        return false;
    for (; *at < end; ++*at)
        if (**at == '\033' && (*at)[strcspn(*at, "m\n")] == 'm')
            *at = strchr(*at, 'm');
        else if ((length + KEPT_TAIL + 1 < MAX_PRINTED_LINE || end - *at <= KEPT_TAIL) &&
                 (length || **at != ' '))
            line[length++] = **at;
    *at += **at == '\n';
    while (length && line[length - 1] == ' ')
        length--;
    line[length] = '\0';
    return true;
}

/* A sanitizer prints an address inside each call, and how far inside varies. */
static struct inquest_frame frame_in_call(const struct triage *triage, uint64_t address)
{
    enum { MAX_DISTANCE = 4 };
    struct code *code = &triage->unwinder->code;
    uint64_t distance = 1;

    while (distance <= MAX_DISTANCE && !code_call_before(code, address + distance))
        distance++;
    uint64_t pc =
        arch_code_address(code->arch, address + (distance <= MAX_DISTANCE ? distance : 1));
    return (struct inquest_frame){.pc = pc,
                                  .lookup_address = pc - 1,
                                  .trust = INQUEST_TRUST_FRAME_POINTER,
                                  .not_code = !memory_is_executable(triage->modules, address)};
}

static bool is_file_named(const char *path, const char *name, size_t length)
{
    return path && strlen(basename(path)) == length && memcmp(basename(path), name, length) == 0;
}

/* " 0x55d1e7e11280 in make file.c:6", or ThreadSanitizer's " make file.c:6 (program+0x1280)". 0 if
 * it is neither. */
static uint64_t printed_address(const struct triage *triage, const char *text)
{
    const char *offset = text_find_last(text, "+0x"), *name;

    if (text_starts_with(text, " 0x"))
        return strtoull(text, NULL, 16);
    if (!offset || !(name = memrchr(text, '(', (size_t)(offset - text))))
        return 0;
    size_t length = (size_t)(offset - ++name);
    ARRAY_FOR_EACH (module, &triage->modules->modules)
        if ((is_file_named((*module)->mapped_path, name, length) ||
             is_file_named((*module)->loaded_path, name, length)) &&
            ((*module)->bias_known || module_image(triage->modules, *module)))
            return (*module)->bias + strtoull(offset + 1, NULL, 16);
    return 0;
}

/* Inlined calls repeat an address, but only a recursion repeats all the rest of the line too. */
bool sanitizer_stack_read(const struct triage *triage, const char *text,
                          struct inquest_recorded_stack *stack)
{
    struct inquest_frame frames[MAX_FRAMES];
    char line[MAX_PRINTED_LINE], innermost[MAX_PRINTED_LINE];
    uint64_t previous = 0;

    stack->count = 0;
    while (stack->count < MAX_FRAMES && sanitizer_next_line(&text, line) &&
           fnmatch("#[0-9]* *", line, 0) == 0) {
        const char *rest = strchr(line, ' ');
        uint64_t address = printed_address(triage, rest);
        if (stack->count && address == previous && strcmp(rest, innermost) != 0)
            continue;
        frames[stack->count++] = frame_in_call(triage, previous = address);
        memcpy(innermost, rest, strlen(rest) + 1);
    }
    stack->frames = arena_copy(triage->arena, frames, stack->count * sizeof *frames);
    return stack->count && stack->frames;
}

/* If the first frame is of a function that the sanitizer wraps, its pc has changed since the stack
 * was printed, so the second frame is tried too. */
int sanitizer_stack_place(const struct triage *triage, const struct inquest_recorded_stack *stack)
{
    for (size_t i = 0; i < MIN(stack->count, 2); i++)
        for (size_t at = i; at < MIN(triage->frame_count, MAX_RUNTIME_DEPTH); at++)
            if (triage->frames[at].pc == stack->frames[i].pc)
                return (int)(at - i);
    return -1;
}

void sanitizer_claim_frames(struct triage *triage, size_t count)
{
    const struct thread_frames *thread = triage->crashed;
    bool seems_own = false;
    size_t i = 0;

    for (; i < thread->count && thread->named[i].machine < triage->frames + count; i++)
        seems_own |= frame_library(triage, &thread->named[i]) == LIBRARY_NONE;
    if (seems_own && i < thread->count)
        triage->verdict->dying_frames = i;
}
