/* Preloaded, it makes allocation or mapping number FAIL_AT fail. With FAIL_AT=0 none does, and the
 * file COUNT_FILE ends up with how many there were. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t);

static long fail_at;
static _Atomic long *count; /* shared, since the analysis forks */

__attribute__((constructor)) static void start(void)
{
    __typeof__(mmap) *map = dlsym(RTLD_NEXT, "mmap");
    const char *path = getenv("COUNT_FILE");
    int fd = path ? open(path, O_RDWR) : -1;

    fail_at = atol(getenv("FAIL_AT"));
    count = map(NULL, sizeof *count, PROT_READ | PROT_WRITE,
                MAP_SHARED | (path ? 0 : MAP_ANONYMOUS), fd, 0);
}

static bool fails(void)
{
    return count && ++*count == fail_at && (errno = ENOMEM);
}

void *malloc(size_t size)
{
    return fails() ? NULL : __libc_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
    return fails() ? NULL : __libc_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
    return fails() ? NULL : __libc_realloc(ptr, size);
}

void *mmap64(void *addr, size_t len, int prot, int flags, int fd, off64_t offset)
{
    __typeof__(mmap64) *map = dlsym(RTLD_NEXT, "mmap64");
    return fails() ? MAP_FAILED : map(addr, len, prot, flags, fd, offset);
}
