/* odd_returns WAY [thread|coroutine]: main calls outer, middle and WAY, which ends up in leaf. Some
 * ways overwrite their return address. The others have one that follows no call, and is right. */
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#define KEEP __attribute__((noinline, used))
#define RETURN_ADDRESS ((char *volatile *)__builtin_frame_address(0))[1]

enum { STACK_SIZE = 1 << 16 };

static int *volatile nowhere;
static int (*volatile way)(void);
static volatile int total;

KEEP int leaf(void)
{
    return *nowhere;
}

KEEP int bystander(int value)
{
    total += leaf();
    return value + total;
}

KEEP void give_up(void)
{
    total++;
    exit(total);
}

#define OVERWRITING(name, value)          \
    KEEP int name(void)                   \
    {                                     \
        RETURN_ADDRESS = (char *)(value); \
        return leaf() + 1;                \
    }
OVERWRITING(with_function, bystander)
OVERWRITING(with_inside_of_function, (char *)bystander + 1)
OVERWRITING(with_function_that_exits, give_up)
OVERWRITING(with_library_function, qsort)

void own_trampoline(void), start_on_stack(void *top, int (*first)(void), void (*last)(void));
int call_on_stack(void *top, int (*function)(void));
__asm__(".text\n"
        ".fill 8, 1, 0x90\n"
        "own_trampoline: xor %eax, %eax; add $15, %rax; mov $15, %eax; syscall\n"
        "start_on_stack: mov %rdi, %rsp; xor %ebp, %ebp; push %rdx; jmp *%rsi\n"
        ".type call_on_stack, @function\n"
        "call_on_stack: push %rbp; mov %rsp, %rbp; mov %rdi, %rsp; call *%rsi; leave; ret\n"
        ".size call_on_stack, . - call_on_stack\n");

static void on_signal(int signal)
{
    total = leaf() + signal;
}

KEEP int through_own_trampoline(void)
{
    enum { HAS_RESTORER = 0x04000000 };
    const unsigned long action[] = {(unsigned long)on_signal, HAS_RESTORER,
                                    (unsigned long)own_trampoline, 0};

    syscall(SYS_rt_sigaction, SIGUSR1, action, NULL, 8);
    return raise(SIGUSR1) + 1;
}

static void inject_call(int signal, siginfo_t *information, void *context)
{
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;

    registers[REG_RSP] -= 8;
    *(greg_t *)registers[REG_RSP] = registers[REG_RIP];
    registers[REG_RIP] = (greg_t)leaf;
}

KEEP int through_injected_call(void)
{
    sigaction(SIGILL, &(struct sigaction){.sa_sigaction = inject_call, .sa_flags = SA_SIGINFO},
              NULL);
    __asm__ volatile(".fill 8, 1, 0x90; ud2");
    return total;
}

KEEP int on_own_coroutine(void)
{
    start_on_stack((char *)calloc(1, STACK_SIZE) + STACK_SIZE, leaf, give_up);
    return 0;
}

KEEP int on_lower_stack(void)
{
    return call_on_stack((char *)malloc(STACK_SIZE) + STACK_SIZE, leaf) + 1;
}

static char *higher_stack;

KEEP int on_higher_stack(void)
{
    return call_on_stack(higher_stack + STACK_SIZE, leaf) + 1;
}

KEEP int plain(void)
{
    return leaf() + 1;
}

KEEP int middle(void)
{
    return way() + 1;
}

KEEP void *outer(void *unused)
{
    total = middle();
    return unused;
}

int main(int argc, char **argv)
{
#define WAY(name) way = strcmp(argv[1], #name) == 0 ? (name) : way
    WAY(with_function), WAY(with_inside_of_function), WAY(with_function_that_exits);
    WAY(with_library_function), WAY(through_own_trampoline), WAY(through_injected_call);
    WAY(on_own_coroutine), WAY(on_lower_stack), WAY(on_higher_stack), WAY(plain);
    char local_stack[STACK_SIZE];
    const char *where = argc > 2 ? argv[2] : "";
    pthread_t thread;
    ucontext_t context;

    higher_stack = local_stack;
    if (strcmp(where, "thread") == 0 && pthread_create(&thread, NULL, outer, NULL) == 0)
        pthread_join(thread, NULL);
    if (strstr(where, "coroutine")) {
        getcontext(&context);
        context.uc_stack.ss_sp = strstr(where, "local") ? local_stack : malloc(STACK_SIZE);
        context.uc_stack.ss_size = STACK_SIZE;
        makecontext(&context, (void (*)(void))outer, 0);
        setcontext(&context);
    }
    return outer(NULL) != NULL;
}
