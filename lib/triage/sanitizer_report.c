#include "lib/triage/sanitizer_report.h"

#include <ctype.h>
#include <fnmatch.h>

enum { MAX_STACKS = 6, MAX_FRAMES = 64, MAX_LINE_SIZE = 1024 };

static const struct heading {
    const char *pattern, *role;
} headings[] = {
    {"freed by thread * here:", "freed"},
    {"previously allocated by thread * here:", "allocated"},
    {"allocated by thread * here:", "allocated"},
    {"Direct leak of * allocated from:", "allocated"},
    {"Thread T* created by * here:", "thread-created"},
};

/* Lines that say what was accessed, and so are kept in the message. */
static const char *const explanations[] = {
    "READ of size * at 0x*",
    "WRITE of size * at 0x*",
    "0x* is located * of * variable *",
    "0x* is located * region *",
    "* <== Memory access at offset *",
};

/* Copies a line without its colours and the spaces around it, and moves past it. */
static bool next_line(const char **at, char line[MAX_LINE_SIZE])
{
    size_t length = 0;

    if (!**at)
        return false;
    for (; **at && **at != '\n'; ++*at)
        if (**at == '\033' && (*at)[strcspn(*at, "m\n")] == 'm')
            *at = strchr(*at, 'm');
        else if (length + 1 < MAX_LINE_SIZE && (length || **at != ' '))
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

/* "#1 0x55d1e7e11280 in make file.c:6". Inlined calls repeat an address, but only a recursion
 * repeats all the rest of the line too. */
static void read_frames(const struct triage *triage, const char *at,
                        struct inquest_recorded_stack *stack)
{
    struct inquest_frame frames[MAX_FRAMES];
    char line[MAX_LINE_SIZE], innermost[MAX_LINE_SIZE];
    uint64_t previous = 0;

    while (stack->count < MAX_FRAMES && next_line(&at, line) && fnmatch("#* 0x*", line, 0) == 0) {
        const char *rest = strchr(line, ' ');
        uint64_t address = strtoull(rest, NULL, 16);
        if (stack->count && address == previous && strcmp(rest, innermost) != 0)
            continue;
        frames[stack->count++] = frame_in_call(triage, previous = address);
        memcpy(innermost, rest, strlen(rest) + 1);
    }
    stack->frames = arena_copy(triage->arena, frames, stack->count * sizeof *frames);
}

static bool read_stack(const struct triage *triage, const char *line, const char *rest,
                       struct inquest_recorded_stack *stack)
{
    for (const struct heading *heading = headings; heading < headings + LENGTH(headings); heading++)
        if (fnmatch(heading->pattern, line, 0) == 0) {
            /* Its last word only leads on to the frames. */
            char *label = arena_copy(triage->arena, line, (size_t)(strrchr(line, ' ') - line));
            if (!label)
                return false;
            *label = (char)toupper(*label);
            *stack = (struct inquest_recorded_stack){heading->role, label};
            read_frames(triage, rest, stack);
            return stack->count && stack->frames;
        }
    return false;
}

/* "AddressSanitizer: heap-use-after-free file.c:12 in function" */
static const char *read_summary(struct triage *triage, const char *summary, const char *explanation)
{
    const char *kind = strchr(summary, ':') + strlen(": ");

    triage->verdict->message = arena_format(triage->arena, "%s%s", summary, explanation);
    /* A leak's summary starts with a count of bytes instead. */
    triage->verdict->detail = isdigit((unsigned char)*kind)
                                  ? "leak"
                                  : arena_copy(triage->arena, kind, strcspn(kind, " "));
    return arena_copy(triage->arena, summary, strcspn(summary, ":"));
}

const char *sanitizer_report_read(struct triage *triage, const char *report)
{
    struct inquest_recorded_stack stacks[MAX_STACKS];
    const char *explanation = "", *name = NULL;
    char line[MAX_LINE_SIZE];
    size_t count = 0;

    /* Errors that the program survived come before the last. */
    for (const char *at = report; next_line(&at, line);) {
        if (fnmatch("SUMMARY: [A-Z]*Sanitizer: ?*", line, 0) == 0) {
            name = read_summary(triage, line + strlen("SUMMARY: "), explanation);
            triage->verdict->stacks = arena_copy(triage->arena, stacks, count * sizeof *stacks);
            triage->verdict->stack_count = triage->verdict->stacks ? count : 0;
            explanation = "";
            count = 0;
        }
        for (size_t i = 0; i < LENGTH(explanations) && strlen(explanation) < MAX_MESSAGE_SIZE; i++)
            if (fnmatch(explanations[i], line, 0) == 0)
                explanation = arena_format(triage->arena, "%s\n%s", explanation, line) ?: "";
        count += count < MAX_STACKS && read_stack(triage, line, at, &stacks[count]);
    }
    return name;
}
