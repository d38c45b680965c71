/* list-frames CORE SYSROOT PROGRAM CACHE: what a user of the library would write, with none of the
 * commands' own defences. */
#include "lib/inquest.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static void list(struct inquest_process *process)
{
    inquest_symbolize_stacks(process);
    const struct inquest_stack *stack = inquest_stack(process, 0);
    const struct inquest_verdict *verdict = inquest_verdict(process);
    size_t count;

    for (size_t i = 0; stack && i < stack->count; i++) {
        const struct inquest_location *at =
            inquest_symbolize(process, stack->frames[i].lookup_address, &count);
        for (; count--; at++)
            printf("%s %s %s:%u\n", inquest_trust_name(stack->frames[i].trust),
                   at->function ? at->function : "", at->file ? at->file : "", at->line);
    }
    puts(verdict ? verdict->summary : "");
    for (const struct inquest_warning *warning = inquest_warnings(process, &count); count--;)
        puts(warning++->message);
}

int main(int argc, char **argv)
{
    if (argc != 5)
        return 2;
    if (getenv("BLOCK_THE_HEAP") &&
        mmap((void *)(((uintptr_t)sbrk(0) + 0xffff) & ~(uintptr_t)0xffff), 1, PROT_NONE,
             MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED)
        return 2;
    struct inquest_options options = {.sysroot = argv[2], .executable = argv[3], .cache = argv[4]};
    struct inquest_error error = {.message = "out of memory"};
    struct inquest_session *session = inquest_session_create(&options, &error);
    struct inquest_process *process = session ? inquest_open(session, argv[1], &error) : NULL;

    if (process)
        list(process);
    bool failed = !process || inquest_out_of_memory(session);
    if (failed)
        fprintf(stderr, "%s\n", error.message);
    inquest_close(process);
    inquest_session_destroy(session);
    return failed;
}
