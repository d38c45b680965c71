/* Checks whose reporters are static, so that compilers drop the arguments that never vary. */
#include "bugs.h"

#include <stdio.h>

#define APART __attribute__((noinline))

static APART void report(const char *file, int line, const char *condition)
{
    fprintf(stderr, "%s:%d: %s", file, line, condition);
    abort();
}
static APART _Noreturn void report_once(const char *file, int line, const char *condition)
{
    fprintf(stderr, "failed at %s:%d: %s", file, line, condition);
    abort();
}
static APART void ensure(int holds, const char *condition, const char *file, int line)
{
    if (holds)
        return;
    fprintf(stderr, "%s:%d: %s", file, line, condition);
    abort();
}
#define CHECK(condition) ((condition) ? (void)0 : report(__FILE__, __LINE__, #condition))
#define ENSURE(condition) ensure(condition, #condition, __FILE__, __LINE__)

BUG(low)
{
    CHECK(three > 4);
}
BUG(high)
{
    CHECK(three < 2);
}
BUG(once)
{
    if (three)
        report_once(__FILE__, __LINE__, "three == 0");
}
BUG(ensured)
{
    ENSURE(three == 3);
    ENSURE(three == 5);
    three = 0;
}

int main(int argc, char **argv)
{
    RUN(low);
    RUN(high);
    RUN(once);
    RUN(ensured);
    return three;
}
