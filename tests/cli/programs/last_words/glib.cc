/* Dies in each of GLib's ways. STRUCTURED chooses the newer of its two logging interfaces. */
#ifdef STRUCTURED
#define G_LOG_USE_STRUCTURED
#endif
#define G_LOG_DOMAIN "Shop"
#include "bugs.h"

#include <glib.h>

static void ignore(const char *domain, GLogLevelFlags level, const char *text, void *data)
{
}
static void abort_at_once(const char *domain, GLogLevelFlags level, const char *text, void *data)
{
    abort();
}
static void *keep_logging(void *data)
{
    for (;;)
        g_message("other thread");
}

BUG(plain)
{
    g_assert(three == 4);
}
BUG(numbers)
{
    g_assert_cmpint(three + 1, ==, (5));
}
BUG(strings)
{
    const char *name = "a): (b";
    g_assert_cmpstr(name, ==, "c");
}
BUG(truth)
{
    g_assert_true(three == 4);
}
BUG(unreached)
{
    if (three)
        g_assert_not_reached();
}
BUG(no_error)
{
    GError *error = g_error_new(G_FILE_ERROR, 4, "no file %d", three);
    g_assert_no_error(error);
}
BUG(fatal)
{
    if (three)
        g_error("cannot open %s %d", "db", three);
}
BUG(fatal_short)
{
    if (three)
        g_error("%d", three);
}
BUG(critical)
{
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL);
    g_return_if_fail(three == 4);
    three = 0;
}
BUG(warning)
{
    g_log_set_always_fatal(G_LOG_LEVEL_WARNING);
    g_message("earlier");
    g_warning("disk %d is slow", three);
    three = 0;
}
BUG(no_memory)
{
    three = *(char *)g_malloc(G_MAXSIZE / 4 + three - 3);
}
BUG(own_handler)
{
    g_log_set_default_handler(ignore, NULL);
    g_warning("earlier");
    if (three)
        g_error("cannot open %s %g", "db", three / 6.0);
}
BUG(handler_aborts)
{
    g_log_set_default_handler(abort_at_once, NULL);
    g_warning("disk %d is slow", three);
    three = 0;
}
BUG(beside_logger)
{
    g_thread_new("logger", keep_logging, NULL);
    g_warning("earlier");
    g_usleep(2000);
    if (three)
        g_error("this thread");
}
BUG(warning_then_abort)
{
    g_warning("assertion failed: (harmless)");
    if (three)
        abort();
}
BUG(warning_then_trap)
{
    g_critical("harmless");
    G_BREAKPOINT();
    three = 0;
}

int main(int argc, char **argv)
{
    RUN(plain);
    RUN(numbers);
    RUN(strings);
    RUN(truth);
    RUN(unreached);
    RUN(no_error);
    RUN(fatal);
    RUN(fatal_short);
    RUN(critical);
    RUN(warning);
    RUN(no_memory);
    RUN(own_handler);
    RUN(handler_aborts);
    RUN(beside_logger);
    RUN(warning_then_abort);
    RUN(warning_then_trap);
    return three;
}
