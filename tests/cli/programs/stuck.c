/* Programs that hang, and programs that kill or are killed. The first argument chooses one. Each
 * that hangs prints its pid once it is about to. */
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define OWN_FRAME __attribute__((noinline))

static volatile unsigned long sink, is_converged;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t started;

static void announce(void)
{
    dprintf(STDOUT_FILENO, "%d\n", getpid());
}

OWN_FRAME static void wait_for_reply(int request)
{
    announce();
    while (++sink)
        pause();
    sink = (unsigned long)request;
}

OWN_FRAME static void wait_for_disk(void)
{
    announce();
    while (++sink)
        sleep(100);
}

#define STEP(name, factor)              \
    OWN_FRAME static void name(void)    \
    {                                   \
        for (int i = 0; i < 500; i++)   \
            sink = sink * (factor) + 1; \
    }
STEP(mix, 3)
STEP(stir, 5)
STEP(shake, 7)

OWN_FRAME static void converge(void)
{
    for (announce(); !is_converged;)
        mix(), stir(), shake();
}

OWN_FRAME static void take_job(void)
{
    pthread_mutex_lock(&mutex);
    while (++sink)
        pthread_cond_wait(&never, &mutex);
}

OWN_FRAME static void *work(void *has_job)
{
    pthread_barrier_wait(&started);
    has_job ? wait_for_reply(42) : take_job();
    sink++;
    return NULL;
}

/* The first thread joins one that is idle, or waits for the pool. The stuck one is the third. */
OWN_FRAME static void use_pool(int joins)
{
    pthread_t threads[4];

    pthread_barrier_init(&started, NULL, 5);
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, work, i == 2 ? threads : NULL);
    pthread_barrier_wait(&started);
    joins ? (void)pthread_join(threads[0], NULL) : take_job();
    sink++;
}

OWN_FRAME static void serve(void)
{
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    struct sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}};

    if (bind(listener, (struct sockaddr *)&address, sizeof address) || listen(listener, 1))
        exit(2);
    announce();
    while (++sink)
        accept(listener, NULL, NULL);
}

/* Starts `command`, and sends it a signal once a byte has come on standard input. Until then it
 * `watches` the command's output as a runner does, or minds its own business as a test does. */
static int start_and_kill(int watches, int number, int status, char **command)
{
    int output[2];
    pid_t child = pipe(output) == 0 ? fork() : -1;

    if (child == 0)
        _exit(execvp(*command, command));
    close(output[1]);
    poll((struct pollfd[]){{STDIN_FILENO, POLLIN}, {output[0], POLLIN}}, watches ? 2 : 1, 600000);
    kill(child, number);
    waitpid(child, NULL, 0);
    return status;
}

static void give_up(int number)
{
    _exit(number);
}

int main(int count, char **arguments)
{
    const char *which = count > 1 ? arguments[1] : "";

    if (strcmp(which, "runner") == 0 || strcmp(which, "test") == 0)
        return start_and_kill(*which == 'r', atoi(arguments[2]), atoi(arguments[3]), arguments + 4);
    if (strcmp(which, "handler") == 0)
        signal(SIGTERM, give_up);
    if (strcmp(which, "alarm") == 0)
        alarm(1);
    if (strcmp(which, "disk") == 0)
        wait_for_disk();
    else if (strcmp(which, "spin") == 0)
        converge();
    else if (strcmp(which, "join") == 0 || strcmp(which, "pool") == 0)
        use_pool(*which == 'j');
    else if (strcmp(which, "server") == 0)
        serve();
    else
        wait_for_reply(7);
    return (int)sink;
}
