/* Misuses whichever allocator it is linked with. */
#include "bugs.h"

void sdallocx(void *pointer, size_t size, int flags) __attribute__((weak));

static void *volatile block;

BUG(invalid_free)
{
    static long not_allocated[4];
    block = not_allocated + 2;
    free(block);
    three = 0;
}
BUG(invalid_realloc)
{
    static long not_allocated[4];
    block = not_allocated + 2;
    block = realloc(block, 99);
}
BUG(double_free)
{
    block = malloc(24);
    free(block);
    free(block);
    three = 0;
}
BUG(double_free_large)
{
    block = malloc(1 << 22);
    free(block);
    free(block);
    three = 0;
}
BUG(wrong_size)
{
    block = malloc(24);
    sdallocx(block, 4000, 0);
    three = 0;
}
BUG(plain_abort)
{
    free(block = malloc(24));
    if (three)
        abort();
}

int main(int argc, char **argv)
{
    RUN(invalid_free);
    RUN(invalid_realloc);
    RUN(double_free);
    RUN(double_free_large);
    RUN(wrong_size);
    RUN(plain_abort);
    return three;
}
