/* A program's own ways of dying, and functions that only look like them. The argument names the
 * function that the title must name. */
#include <assert.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef __clang__
#define APART __attribute__((noinline))
#else
#define APART __attribute__((noipa))
#endif
#define INLINED static inline __attribute__((always_inline))

volatile int yes = 1, no, sink;
int *volatile nowhere;

/* Three deep, and declared as nothing. */
APART void flush_and_abort(void)
{
    fflush(stderr);
    abort();
}
APART void log_and_abort(const char *why)
{
    fputs(why, stderr);
    flush_and_abort();
}
APART void panic(const char *why)
{
    fputs("panic: ", stderr);
    log_and_abort(why);
}
APART void load_index(void)
{
    if (yes)
        panic("bad index");
    sink++;
}
APART void sync_log(void)
{
    if (yes)
        panic("cannot sync");
    sink++;
}

APART __attribute__((noreturn)) void out_of_memory(void)
{
    abort();
}
APART void grow_table(void)
{
    if (yes)
        out_of_memory();
    sink++;
}

APART void give_up(void)
{
    if (no)
        _exit(1);
    raise(SIGABRT);
    for (;;)
        pause();
}
APART void open_device(void)
{
    if (yes)
        give_up();
    sink++;
}
APART void close_device(void)
{
    if (yes)
        give_up();
    sink--;
}

INLINED void die_here(void)
{
    fflush(stdout);
    abort();
}
APART void read_header(void)
{
    if (yes)
        die_here();
    sink++;
}
APART void read_body(void)
{
    if (yes)
        die_here();
    sink--;
}

APART void trap_with(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    vfprintf(stderr, format, values);
    va_end(values);
    __builtin_trap();
}
APART void mount_disk(void)
{
    if (yes)
        trap_with("disk %d", sink);
    sink++;
}

APART void dump_and_abort(const char *why)
{
    for (int i = 0; i < yes; i++)
        fputs(why, stderr);
    abort();
}
APART void lock_page(void)
{
    if (yes)
        dump_and_abort("page is locked");
    sink++;
}
APART void unlock_page(void)
{
    if (yes)
        dump_and_abort("page is free");
    sink++;
}

/* It serves warnings too, so it can return. */
APART void end_report(int is_fatal)
{
    fflush(stderr);
    if (is_fatal)
        abort();
}
APART void report_at(const char *file, int line, int level)
{
    fprintf(stderr, "%s:%d\n", file, line);
    end_report(level);
}
APART void commit_row(void)
{
    if (yes)
        report_at(__FILE__, __LINE__, yes);
    sink++;
}

/* The look-alikes. */
APART void always_aborts(void)
{
    puts("about to");
    abort();
}
APART void event_loop(void)
{
    for (;;) {
        usleep(1);
        if (yes)
            abort();
    }
}
APART __attribute__((noreturn)) void serve(const char *name)
{
    for (;;) {
        puts(name);
        if (yes)
            panic("lost");
    }
}
APART void handle_event(void)
{
    if (yes)
        panic("bad event");
    sink++;
}
APART __attribute__((noreturn)) void run_once(void)
{
    handle_event();
    exit(0);
}
APART __attribute__((noreturn)) void run_child(const char *name)
{
    puts(name);
    assert(no);
    exit(0);
}
APART __attribute__((noreturn)) void run_job(const char *name)
{
    puts(name);
    if (yes)
        report_at(__FILE__, __LINE__, yes);
    exit(0);
}
APART __attribute__((noreturn)) void faulty_fatal(const char *why)
{
    *nowhere = 1;
    puts(why);
    abort();
}
APART void use_faulty(void)
{
    if (yes)
        faulty_fatal("never said");
    sink++;
}
APART void check_size(int size)
{
    if (size)
        abort();
    sink++;
}
APART void rarely_fails(void)
{
    if (__builtin_expect(yes, 0)) {
        puts("rare");
        puts("path");
        abort();
    }
    sink++;
}
INLINED void check_name(const char *name)
{
    if (*name != 'x')
        abort();
}
APART void use_name(void)
{
    check_name("y");
    sink++;
}
APART void test_body(void)
{
    if (yes)
        abort();
    sink++;
}
APART void run_test(void (*test)(void), const char *file, int line)
{
    sink = line + *file;
    test();
}

int main(int argc, char **argv)
{
#define CASE(name, call)                      \
    if (strcmp(argv[argc - 1], #name) == 0) { \
        call;                                 \
        sink += __LINE__;                     \
    }
#define CALL(name) CASE(name, name())
    CALL(load_index)
    CALL(sync_log)
    CALL(grow_table)
    CALL(open_device)
    CALL(close_device)
    CALL(read_header)
    CALL(read_body)
    CALL(mount_disk)
    CALL(lock_page)
    CALL(unlock_page)
    CALL(commit_row)
    CALL(always_aborts)
    CALL(event_loop)
    CASE(serve, serve("port"))
    CASE(handle_event, run_once())
    CASE(run_child, run_child("the child"))
    CASE(run_job, run_job("the job"))
    CASE(faulty_fatal, use_faulty())
    CASE(check_size, check_size(yes); check_size(no))
    CALL(rarely_fails)
    CASE(check_name, use_name())
    CASE(test_body, run_test(test_body, __FILE__, __LINE__))
    CASE(main, panic("in main"))
    return 0;
}
