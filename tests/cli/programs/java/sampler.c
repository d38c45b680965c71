/* A JVMTI agent for sample_java.py. For each byte on standard input, it stops the main thread with
 * a signal, wherever that is, and has the VM trace it. It prints a process number and waits for a
 * second byte. Then it lets the thread go, and prints the trace and an empty line.
 *
 * With the option "fork", that process is a copy of the stopped thread, which has dumped core. With
 * "suspend", the VM first brings the thread to a safe point, where its trace is exact. */
#include <jvmti.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_FRAMES = 1024 };

/* HotSpot exports this for profilers, with no header. */
static struct call {
    jint bytecode_index;
    jmethodID method;
} calls[MAX_FRAMES];
static struct trace {
    JNIEnv *env;
    jint count;
    struct call *calls;
} trace = {.calls = calls};
void AsyncGetCallTrace(struct trace *trace, jint depth, void *context);

static pthread_t main_thread;
static sem_t stopped, released;
static bool forks, suspends;
static jthread java_thread;
static pid_t process;

static void stop_here(int signal_number, siginfo_t *info, void *context)
{
    if (!suspends)
        AsyncGetCallTrace(&trace, MAX_FRAMES, context);
    process = forks ? _Fork() : getpid();
    if (!process) {
        signal(SIGABRT, SIG_DFL);
        raise(SIGABRT);
    }
    if (forks)
        waitpid(process, NULL, 0);
    sem_post(&stopped);
    while (sem_wait(&released)) {
    }
}

static void print_call(jvmtiEnv *vm, struct call call)
{
    char *class_name = "L?;", *name = "?";
    jvmtiLineNumberEntry *lines = NULL, best = {-1, 0};
    jint count = 0;
    jclass class;

    if (!(*vm)->GetMethodDeclaringClass(vm, call.method, &class))
        (*vm)->GetClassSignature(vm, class, &class_name, NULL);
    (*vm)->GetMethodName(vm, call.method, &name, NULL, NULL);
    (*vm)->GetLineNumberTable(vm, call.method, &count, &lines);
    for (jint i = 0; i < count; i++)
        if (lines[i].start_location <= (call.bytecode_index < 0 ? 0 : call.bytecode_index) &&
            lines[i].start_location > best.start_location)
            best = lines[i];
    printf("%s %s %d\n", class_name, name, best.line_number);
}

static void suspend_and_trace(jvmtiEnv *vm)
{
    static jvmtiFrameInfo frames[MAX_FRAMES];

    (*vm)->SuspendThread(vm, java_thread);
    (*vm)->GetStackTrace(vm, java_thread, 0, MAX_FRAMES, frames, &trace.count);
    for (jint i = 0; i < trace.count; i++)
        calls[i] = (struct call){(jint)frames[i].location, frames[i].method};
}

static void serve(jvmtiEnv *vm, JNIEnv *env, void *unused)
{
    while (getchar() != EOF) {
        if (suspends)
            suspend_and_trace(vm);
        pthread_kill(main_thread, SIGPROF);
        sem_wait(&stopped);
        printf("%d\n", process);
        fflush(stdout);
        getchar();
        sem_post(&released);
        if (suspends)
            (*vm)->ResumeThread(vm, java_thread);
        for (jint i = 0; i < trace.count; i++)
            print_call(vm, calls[i]);
        puts("");
        fflush(stdout);
    }
    _exit(0);
}

/* A trace can name only the methods that have been given ids. */
static void on_prepare(jvmtiEnv *vm, JNIEnv *env, jthread thread, jclass class)
{
    jmethodID *methods;
    jint count;

    (*vm)->GetClassMethods(vm, class, &count, &methods);
}

/* The VM refuses to trace unless this event is enabled. */
static void on_load(jvmtiEnv *vm, JNIEnv *env, jthread thread, jclass class)
{
}

static void on_start(jvmtiEnv *vm, JNIEnv *env, jthread thread)
{
    jclass *classes, threads = (*env)->FindClass(env, "java/lang/Thread");
    jint count;

    (*vm)->GetLoadedClasses(vm, &count, &classes);
    for (jint i = 0; i < count; i++)
        on_prepare(vm, env, thread, classes[i]);
    trace.env = env;
    main_thread = pthread_self();
    java_thread = (*env)->NewGlobalRef(env, thread);
    sigaction(SIGPROF,
              &(struct sigaction){.sa_sigaction = stop_here, .sa_flags = SA_SIGINFO | SA_RESTART},
              NULL);
    thread = (*env)->NewObject(env, threads, (*env)->GetMethodID(env, threads, "<init>", "()V"));
    (*vm)->RunAgentThread(vm, thread, serve, NULL, JVMTI_THREAD_MAX_PRIORITY);
}

JNIEXPORT jint Agent_OnLoad(JavaVM *java, char *options, void *reserved)
{
    jvmtiEventCallbacks callbacks = {
        .VMInit = on_start, .ClassLoad = on_load, .ClassPrepare = on_prepare};
    jvmtiEnv *vm;

    forks = strstr(options, "fork");
    suspends = strstr(options, "suspend");
    sem_init(&stopped, 0, 0);
    sem_init(&released, 0, 0);
    (*java)->GetEnv(java, (void **)&vm, JVMTI_VERSION_1_0);
    (*vm)->AddCapabilities(vm, &(jvmtiCapabilities){.can_get_line_numbers = 1, .can_suspend = 1});
    (*vm)->SetEventCallbacks(vm, &callbacks, sizeof callbacks);
    (*vm)->SetEventNotificationMode(vm, JVMTI_ENABLE, JVMTI_EVENT_VM_INIT, NULL);
    (*vm)->SetEventNotificationMode(vm, JVMTI_ENABLE, JVMTI_EVENT_CLASS_LOAD, NULL);
    return (*vm)->SetEventNotificationMode(vm, JVMTI_ENABLE, JVMTI_EVENT_CLASS_PREPARE, NULL);
}
