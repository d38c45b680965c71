#include "lib/runtimes/runtimes.h"

#include <stdarg.h>
#include <stdio.h>

static runtime_finder *const finders[] = {
    NULL,
};

void runtimes_find(struct unwinder *unwinder)
{
    struct runtime **last = &unwinder->runtimes;

    for (runtime_finder *const *find = finders; *find; find++)
        if ((*last = (*find)(unwinder)))
            last = &(*last)->next;
}

void runtime_warn_unread(const struct runtime *runtime, const char *format, ...)
{
    char reason[256];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    warnings_add(&runtime->unwinder->map->snapshot->warnings, "runtime-unread",
                 "%s, so the stacks show the runtime's frames and not the program's", reason);
}

uint64_t runtime_number(const struct runtime *runtime, uint64_t address, size_t size)
{
    return memory_number(runtime->unwinder->map, address, size);
}

uint64_t runtime_word(const struct runtime *runtime, uint64_t address)
{
    return runtime_number(runtime, address, arch_word_size(runtime->unwinder->arch));
}
