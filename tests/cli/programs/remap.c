/* Crashes in a second mapping of a page of its own code, as V8 does with its built-in functions. */
#include <fcntl.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

extern const char __ehdr_start[];

/* Far enough in not to share a page with the ELF header. */
__attribute__((aligned(1 << 16), noinline)) static int in_the_copy(const volatile int *pointer)
{
    return *pointer;
}

int main(void)
{
    off_t offset = (off_t)((uintptr_t)in_the_copy - (uintptr_t)__ehdr_start);
    void *copy = mmap(NULL, (size_t)getpagesize(), PROT_READ | PROT_EXEC, MAP_PRIVATE,
                      open("/proc/self/exe", O_RDONLY), offset);

    return ((int (*)(const volatile int *))copy)(NULL) + 1;
}
