/* Ends the program, with a message, as soon as an allocation or a mapping fails.
 *
 * json-c, libdw and others answer a lack of memory by leaving something out, or by crashing, and a
 * report would then be wrong with nothing to show it. So the allocator's functions are defined
 * here, in front of the real ones, where every library's calls pass too. Any program that calls
 * malloc() gets this file from the archive. A sanitizer has its own, which also ends the program.
 */
#include "cmd/common/out_of_memory.h"

#include "cmd/common/heap_growth.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

static _Thread_local bool is_tolerated;

void out_of_memory_tolerate(bool tolerate)
{
    is_tolerated = tolerate;
}

static _Noreturn void exit_out_of_memory(void)
{
    char line[128] = "inquest: out of memory\n";
    struct rlimit limit;

    if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
        snprintf(line, sizeof line,
                 "inquest: out of memory: the address space is limited to %llu MiB (ulimit -v)\n",
                 (unsigned long long)limit.rlim_cur >> 20);
    (void)!write(STDERR_FILENO, line, strlen(line));
    _exit(EXIT_FAILURE);
}

void out_of_memory_check(void)
{
    enum { PROBE_SIZE = 256 << 10 };
    void *probe = mmap(NULL, PROBE_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (probe == MAP_FAILED)
        exit_out_of_memory();
    munmap(probe, PROBE_SIZE);
}

#ifndef __has_feature
#define __has_feature(feature) 0
#endif
#if !defined __SANITIZE_ADDRESS__ && !defined __SANITIZE_THREAD__ && \
    !__has_feature(address_sanitizer) && !__has_feature(thread_sanitizer)

/* Calls the next definition of a function. errno is put back, since the allocator can leave ENOMEM
 * there from a first try, and libinquest would take that for a failure. */
#define CALL_NEXT(function, ...)                                           \
    ({                                                                     \
        static __typeof__(function) *_Atomic next_;                        \
        int errno_ = errno;                                                \
        if (!next_)                                                        \
            next_ = (__typeof__(&(function)))dlsym(RTLD_NEXT, #function);  \
        __auto_type result_ = next_(__VA_ARGS__);                          \
        errno = errno == ENOMEM && result_ != MAP_FAILED ? errno_ : errno; \
        result_;                                                           \
    })

static void *after_allocation(void *memory)
{
    if (!memory && !is_tolerated)
        exit_out_of_memory();
    heap_prefault_growth();
    return memory;
}

void *malloc(size_t size)
{
    return after_allocation(CALL_NEXT(malloc, size));
}

void *calloc(size_t nmemb, size_t size)
{
    return after_allocation(CALL_NEXT(calloc, nmemb, size));
}

void *realloc(void *ptr, size_t size)
{
    void *memory = CALL_NEXT(realloc, ptr, size);
    return size ? after_allocation(memory) : memory;
}

/* With 64-bit offsets, this is what a call of mmap() is compiled to. */
void *mmap64(void *addr, size_t len, int prot, int flags, int fd, off64_t offset)
{
    void *start = CALL_NEXT(mmap64, addr, len, prot, flags, fd, offset);

    if (start == MAP_FAILED && errno == ENOMEM && !is_tolerated)
        exit_out_of_memory();
    return start;
}
#endif
