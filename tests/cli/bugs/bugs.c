/* bugs NAME [DEPTH]: crashes in the way named. Each function has a bug of its own, on purpose. */
#include <assert.h>
#include <glob.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))
/* Keeps a value from the optimiser, and keeps the call before it from being a tail call. */
#define HIDE(value) __asm__ volatile("" : "+r"(value) : : "memory")

struct order {
    long id;
    int total;
};

static struct order *volatile no_order;
static volatile int zero, depth, sink;
static volatile size_t length = 64;

static inline int order_total(const struct order *order)
{
    return order->total;
}

static void null_read(void)
{
    sink = order_total(no_order);
}

static void null_write(void)
{
    no_order->id = sink;
}

KEEP static void copy_into(void *target)
{
    static const char source[64];

    memcpy(target, source, length);
    HIDE(target);
}

static void copy_header(void)
{
    copy_into(no_order);
    sink++;
}

static void copy_body(void)
{
    copy_into(no_order);
    sink--;
}

KEEP static void die(void)
{
    abort();
}

static void bad_config(void)
{
    sink = 1;
    die();
}

static void bad_state(void)
{
    sink = 2;
    die();
}

static void check_limits(void)
{
    assert(depth < 100 && "too deep");
    assert(zero > 0);
}

static void wild_write(void)
{
    *(volatile int *)(uintptr_t)(0x7654321000u + (unsigned)zero) = 1;
}

static void non_canonical(void)
{
    uintptr_t address = (uintptr_t)0xdead000000000122u;

    HIDE(address);
    sink = *(volatile int *)address;
}

static void read_only(void)
{
    char *text = "constant";

    HIDE(text);
    *(volatile char *)text = 'C';
}

static void null_call(void)
{
    static void (*volatile callback)(void);

    callback();
    sink++;
}

static void divide(void)
{
    sink = (int)length / zero;
}

static void trap(void)
{
    __builtin_trap();
}

static void double_free(void)
{
    void *block = malloc(32), *again = block;

    HIDE(again);
    free(block);
    free(again);
    sink++;
}

KEEP static void smash(void)
{
    char buffer[16], *target = buffer;

    HIDE(target);
    memset(target, 'x', length - 24);
    HIDE(target);
}

static void fortified(void)
{
    static const char source[64];
    static char buffer[16];

    __builtin___memcpy_chk(buffer, source, length, sizeof buffer);
    sink = (unsigned char)buffer[0];
}

static void truncated_file(void)
{
    int fd = memfd_create("ledger", 0);

    sink = *(volatile uint8_t *)mmap(NULL, 4096, PROT_READ, MAP_SHARED, fd, 0);
}

static int parse_list(int level);

static int parse_item(int level)
{
    int result = zero ? 0 : parse_list(level + 1);

    HIDE(result);
    return result + level;
}

KEEP static int parse_list(int level)
{
    int result = zero ? 0 : parse_item(level + 1);

    HIDE(result);
    return result + level;
}

static void overflow(void)
{
    sink = parse_list(0);
}

static void *overflow_thread(void *unused)
{
    overflow();
    return unused;
}

static void overflow_in_thread(void)
{
    pthread_t thread;

    pthread_create(&thread, NULL, overflow_thread, NULL);
    pthread_join(thread, NULL);
}

KEEP static int walk_tree(int level)
{
    int result = level ? walk_tree(level - 1) : (int)no_order->id;

    HIDE(result);
    return result + level;
}

static void deep_null(void)
{
    sink = walk_tree(depth);
}

static void raise_again(int number)
{
    signal(number, SIG_DFL);
    raise(number);
    sink++;
}

static void give_up(int number)
{
    (void)number;
    abort();
}

static void handled(int number, void (*handler)(int), void (*bug)(void))
{
    sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_NODEFER}, NULL);
    bug();
    sink++;
}

static void reraise(void)
{
    handled(SIGSEGV, raise_again, null_write);
}

static void abort_in_handler(void)
{
    handled(SIGFPE, give_up, divide);
}

static void reraise_abort(void)
{
    handled(SIGABRT, raise_again, check_limits);
}

static void wait_for_alarm(void)
{
    ualarm(1000, 0);
    for (;;)
        pause();
}

static void watchdog(void)
{
    handled(SIGALRM, give_up, wait_for_alarm);
}

static void be_sent(int number)
{
    pid_t parent = getpid();

    if (fork() == 0)
        _exit(kill(parent, number));
    for (;;)
        pause();
}

static void killed(void)
{
    be_sent(SIGSEGV);
}

static void be_aborted(void)
{
    be_sent(SIGABRT);
}

static void pass_on_abort(void)
{
    handled(SIGABRT, raise_again, be_aborted);
}

static pthread_mutex_t accounts = PTHREAD_MUTEX_INITIALIZER, audit = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t both_hold_one;

static void lock_both(pthread_mutex_t *first, pthread_mutex_t *second)
{
    pthread_mutex_lock(first);
    pthread_barrier_wait(&both_hold_one);
    pthread_mutex_lock(second);
    sink++;
}

static void *teller(void *unused)
{
    lock_both(&accounts, &audit);
    return unused;
}

static void *auditor(void *unused)
{
    lock_both(&audit, &accounts);
    return unused;
}

static void *bystander(void *unused)
{
    pthread_mutex_lock(&audit);
    return unused;
}

static int count_sleeping_threads(void)
{
    char line[256];
    glob_t threads;
    int count = 0;

    glob("/proc/self/task/*/stat", 0, NULL, &threads);
    for (size_t i = 0; i < threads.gl_pathc; i++) {
        FILE *file = fopen(threads.gl_pathv[i], "r");
        count += fgets(line, sizeof line, file) && strstr(line, ") S ");
        fclose(file);
    }
    globfree(&threads);
    return count;
}

static void start_deadlock(void)
{
    enum { CONTENDED = 2 };
    pthread_t thread;

    pthread_barrier_init(&both_hold_one, NULL, 2);
    pthread_create(&thread, NULL, teller, NULL);
    pthread_create(&thread, NULL, auditor, NULL);
    while (*(volatile int *)&accounts != CONTENDED || *(volatile int *)&audit != CONTENDED)
        usleep(1000);
    pthread_create(&thread, NULL, bystander, NULL);
    while (count_sleeping_threads() < 3)
        usleep(1000);
}

static void deadlock(void)
{
    start_deadlock();
    abort();
}

static void hang(void)
{
    start_deadlock();
    puts("stuck");
    fflush(stdout);
    sink = getchar();
    puts("carried on");
}

#define BUG(name)   \
    {               \
#name, name \
    }

static const struct {
    const char *name;
    void (*run)(void);
} bugs[] = {
    BUG(null_read),
    BUG(null_write),
    BUG(copy_header),
    BUG(copy_body),
    BUG(bad_config),
    BUG(bad_state),
    BUG(check_limits),
    BUG(wild_write),
    BUG(non_canonical),
    BUG(read_only),
    BUG(null_call),
    BUG(divide),
    BUG(trap),
    BUG(double_free),
    BUG(smash),
    BUG(fortified),
    BUG(truncated_file),
    BUG(overflow),
    BUG(overflow_in_thread),
    BUG(deep_null),
    BUG(reraise),
    BUG(abort_in_handler),
    BUG(reraise_abort),
    BUG(watchdog),
    BUG(killed),
    BUG(pass_on_abort),
    BUG(deadlock),
    BUG(hang),
};

int main(int argc, char **argv)
{
    /* Under Yama, only a parent could attach otherwise. */
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    depth = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0;
    for (size_t i = 0; argc > 1 && i < sizeof bugs / sizeof *bugs; i++)
        if (strcmp(argv[1], bugs[i].name) == 0)
            ((void (*const volatile)(void))bugs[i].run)();
    return sink & zero;
}
