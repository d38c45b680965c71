/* On x86-64: crashes on a stack with no clear bottom, just under that of a waiting thread. */
#include <pthread.h>

enum { STACK_SIZE = 1 << 16 };

void switch_stack(void (*next)(void), char *top);
__asm__(".text\n"
        ".type switch_stack, @function\n"
        "switch_stack: mov %rsi, %rsp; xor %ebp, %ebp; call *%rdi; ud2\n"
        ".size switch_stack, . - switch_stack\n");

static _Alignas(64) char stacks[2][STACK_SIZE];
static int *volatile nowhere;
static volatile int waiting;

static void leaf(void)
{
    *nowhere = 1;
}

static void *wait_forever(void *unused)
{
    for (waiting = 1; waiting;)
        ;
    return unused;
}

int main(void)
{
    pthread_attr_t attributes;
    pthread_t thread;

    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, stacks[1], STACK_SIZE);
    if (pthread_create(&thread, &attributes, wait_forever, NULL) != 0)
        return 1;
    while (!waiting)
        ;
    switch_stack(leaf, stacks[1]);
}
