/* Faults beneath a deep recursion, and its handler aborts. On x86-64, registers have known values.
 */
#include <signal.h>
#include <stdlib.h>

#ifdef __x86_64__
#define SET(code, ...) __asm__ volatile(code ::: __VA_ARGS__)
#else
#define SET(code, ...)
#endif

static int *volatile nowhere;

static void on_fault(int number)
{
    (void)number;
    abort();
}

static void fault(void)
{
    SET("mov $0x2222, %%ebx; mov $0x3333, %%eax; movq %%rax, %%xmm5; movl $0, 0", "rax", "rbx",
        "xmm5");
    *nowhere = 0;
}

static void recurse(int depth)
{
    if (depth)
        recurse(depth - 1);
    else
        fault();
}

int main(void)
{
    signal(SIGSEGV, on_fault);
    SET("mov $0x1111, %%ebx", "rbx");
    recurse(3000);
    return 0;
}
