/* huge_text anonymous|memfd text|all: moves its code, or all up to the end of its code, to other
 * memory at the same address, as programs do to get huge pages. Then it crashes. */
#define _GNU_SOURCE
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

extern char __ehdr_start[], _init[], etext[];

__attribute__((noinline)) static int after_the_move(const volatile int *pointer)
{
    return *pointer;
}

int main(int argc, char **argv)
{
    uintptr_t mask = -(uintptr_t)getpagesize();
    char *start = strcmp(argv[2], "all") == 0 ? __ehdr_start : (char *)((uintptr_t)_init & mask);
    size_t size = (etext - start + ~mask) & mask;
    int fd = strcmp(argv[1], "memfd") == 0 ? memfd_create("huge", 0) : -1;

    ftruncate(fd, size);
    char *copy = mmap(NULL, size, PROT_READ | PROT_WRITE,
                      fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, fd, 0);
    memcpy(copy, start, size);
    mprotect(copy, size, PROT_READ | PROT_EXEC);
    mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, start);
    return after_the_move(NULL) + argc;
}
