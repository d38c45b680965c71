/* Dies through fatal-error functions of its own, and in ways that only look like that. */
#include "bugs.h"

#include <stdarg.h>
#include <stdio.h>

/* Keeps the compiler from specialising a function for its arguments. */
#ifdef __clang__
#define WHOLE __attribute__((noinline))
#else
#define WHOLE __attribute__((noipa))
#endif

WHOLE _Noreturn void finish(const char *banner)
{
    fputs(banner, stderr);
    abort();
}
WHOLE _Noreturn void write_report(const char *why)
{
    fputs(why, stderr);
    finish("end of report");
}
WHOLE _Noreturn void give_up(const char *why)
{
    write_report(why);
}
WHOLE _Noreturn void die(const char *why)
{
    fputs(why, stderr);
    abort();
}
WHOLE _Noreturn void ignore_and_abort(const char *title)
{
    abort();
}

WHOLE _Noreturn void die_at(const char *file, int line, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    fprintf(stderr, "%s:%d: ", file, line);
    vfprintf(stderr, format, values);
    abort();
}

WHOLE _Noreturn void check_failed(const char *condition, const char *file, int line)
{
    fprintf(stderr, "%s:%d: %s", file, line, condition);
    abort();
}

WHOLE _Noreturn void stop_at(const char *file, int line, const char *function)
{
    fprintf(stderr, "%s:%d: %s", file, line, function);
    abort();
}

WHOLE _Noreturn void require_failed(const char *file, int line, const char *function,
                                    const char *text)
{
    fprintf(stderr, "%s:%d: %s: ", file, line, function);
    fputs(text, stderr);
    abort();
}
#define REQUIRE_FAILED(text) require_failed(__FILE__, __LINE__, __func__, text)

/* It serves warnings too, so it can return. */
WHOLE void complain(const char *condition, const char *file, int line)
{
    fprintf(stderr, "%s:%d: %s", file, line, condition);
    if (three)
        abort();
}

WHOLE _Noreturn void trap_with(const char *why)
{
    fputs(why, stderr);
    __builtin_trap();
}

WHOLE void open_or_abort(const char *path)
{
    if (!fopen(path, "r"))
        abort();
}

/* Known by their names. */
WHOLE void end_report(int how)
{
    if (how)
        abort();
}
WHOLE void _serverAssert(const char *condition, const char *file, int line)
{
    fputs(condition, stderr);
    end_report(three); /* a tail call, if optimised */
}
WHOLE void defaultPanic(const char *text, size_t length)
{
    fwrite(text, 1, length, stderr);
    if (three)
        abort();
}
static inline __attribute__((always_inline)) void ExceptionalCondition(const char *condition)
{
    fputs(condition, stderr);
    abort();
}
WHOLE void inlines_check(const char *title)
{
    puts(title);
    if (three)
        ExceptionalCondition("three < 0");
}

/* The start of PostgreSQL's ErrorData. */
struct {
    int level, flags;
    const void *before[6], *message, *after[5], *format;
} errordata[5];

WHOLE void errfinish(int level, const char *message)
{
    errordata->level = level;
    errordata->message = message;
    errordata->format = "the root page %d is lost";
    if (three)
        abort();
}

BUG(postgresql)
{
    errfinish(23, strdup("\1\1\1\1\1\1\1\1 page 3 is lost"));
}
BUG(postgresql_overwritten)
{
    errfinish(23, strdup("\177\177\177\177"));
}
BUG(postgresql_earlier_error)
{
    errfinish(21, strdup("the root page 3 is lost"));
}
BUG(chain)
{
    if (three)
        give_up("bad index");
}
BUG(formatted)
{
    if (three)
        die_at(__FILE__, __LINE__, "page %d of %s: %#06x %-4s| %ld%% %c %.*s %hhu", -7, "db", 255,
               "ab", -100000L, 'x', 2, "cut", 257);
}
BUG(with_float)
{
    if (three)
        die_at(__FILE__, __LINE__, "%d took %f s in %s", 7, 1.5, "db");
}
BUG(one_word)
{
    if (three)
        check_failed("ready", __FILE__, __LINE__);
}
BUG(modulo)
{
    if (three)
        check_failed("n %d == 0", __FILE__, __LINE__);
}
BUG(required)
{
    if (three)
        REQUIRE_FAILED("(unsigned int)three < 2 && \"no room left\"");
}
BUG(prose)
{
    if (three)
        REQUIRE_FAILED("the index (a tree) is lost!");
}
BUG(complained)
{
    complain("three != 3", __FILE__, __LINE__);
    three = 0;
}
BUG(trapped)
{
    if (three)
        trap_with("the queue is corrupt");
}
BUG(printed)
{
    if (three) {
        fprintf(stderr, "page %d of %s is lost\n", 7, "db");
        fflush(stderr);
        abort();
    }
}
BUG(printed_earlier)
{
    fputs("opening the file\n", stderr);
    if (three)
        abort();
}
BUG(printed_then_worked)
{
    fputs("opening the file\n", stderr);
    fopen("/no such file", "r");
    abort();
}
BUG(place_only)
{
    if (three)
        stop_at(__FILE__, __LINE__, "void place_only(void)");
}
BUG(made_at_run_time)
{
    if (three)
        die(strdup("a customer's name"));
}
BUG(unused)
{
    if (three)
        ignore_and_abort("a book's title");
}
BUG(may_return)
{
    open_or_abort("/no such file");
    three = 0;
}
BUG(either)
{
    die(three ? "first reason" : "second reason");
}
BUG(redis)
{
    _serverAssert("three == 4", __FILE__, __LINE__);
    three = 0;
}
BUG(zig)
{
    defaultPanic("integer overflow, and what follows it", 16);
    three = 0;
}
BUG(inlined)
{
    inlines_check("a book's title");
    three = 0;
}

int main(int argc, char **argv)
{
    RUN(chain);
    RUN(formatted);
    RUN(with_float);
    RUN(one_word);
    RUN(modulo);
    RUN(required);
    RUN(prose);
    RUN(complained);
    RUN(trapped);
    RUN(printed);
    RUN(printed_earlier);
    RUN(printed_then_worked);
    RUN(place_only);
    RUN(made_at_run_time);
    RUN(unused);
    RUN(may_return);
    RUN(either);
    RUN(redis);
    RUN(postgresql);
    RUN(postgresql_overwritten);
    RUN(postgresql_earlier_error);
    RUN(zig);
    RUN(inlined);
    return three;
}
