/* Which test of `go test` was running. Each test and subtest has a goroutine that the package
 * `testing` started, and the test's `testing.T` is the first argument on its stack. */
#include "lib/base/text.h"
#include "lib/runtimes/go/go.h"

#include "lib/base/known_code.h"

#include <sys/param.h>

enum { ARGUMENT_WORDS = 16, MAX_WAITING_FRAMES = 12, MAX_ANCESTORS = 64, MAX_TESTS = 1 << 14 };

struct go_test {
    uint64_t g, object;
    const char *name;
};

static const char *function_at(const struct go *go, uint64_t address)
{
    struct go_function function;
    return go_function_at(go->tables, address - go->module->bias, &function) ? function.name : "";
}

static bool is_in_package(const char *function, const char *package)
{
    return text_starts_with(function, package) && function[strlen(package)] == '.';
}

static const char *creator_of(const struct go *go, uint64_t g)
{
    return function_at(go, go_field(go, g, G_CREATOR));
}

static struct go_test test_of(struct go *go, uint64_t g)
{
    if (!g || !go_is_alive(go, g) || !is_in_package(creator_of(go, g), "testing"))
        return (struct go_test){0};
    struct unwinder *unwinder = go->runtime.unwinder;
    uint64_t top = go_stack_of(go, g).end;
    for (uint64_t i = 1; i <= ARGUMENT_WORDS; i++) {
        uint64_t object = runtime_word(&go->runtime, top - i * go->word_size),
                 place = object + go->fields[TEST_NAME].offset;
        uint64_t size = MIN(runtime_word(&go->runtime, place + go->word_size), MAX_TEST_NAME);
        char name[MAX_TEST_NAME + 1];
        name[memory_read(unwinder->map, runtime_word(&go->runtime, place), name, size)] = '\0';
        if (text_matches_any(name, WORDS("Test*", "Fuzz*", "Benchmark*")))
            return (struct go_test){g, object, arena_string(&unwinder->arena, name)};
    }
    return (struct go_test){0};
}

/* Is it waiting in the package itself: for its subtests, or for its turn to run in parallel? */
static bool is_paused(struct go *go, uint64_t g)
{
    struct frame innermost = {0};
    struct inquest_cursor cursor;

    if (go_field(go, g, G_M) || !go_find_innermost(go, g, &innermost))
        return false;
    cursor_init_at(&cursor, go->runtime.unwinder, &innermost);
    for (int i = 0; i < MAX_WAITING_FRAMES; i++) {
        const char *function = function_at(go, cursor_frame(&cursor).lookup_address);
        if (!is_in_package(function, "runtime") && !is_in_package(function, "sync"))
            return is_in_package(function, "testing");
        if (cursor_step(&cursor) <= 0)
            break;
    }
    return false;
}

static uint64_t goroutine_of_thread(struct go *go, struct frame_model *model, size_t thread)
{
    const struct inquest_stack *stack =
        model->unwinder->map->snapshot->is_running ? NULL : frame_model_stack(model, thread);

    for (size_t i = 0; stack && i < stack->count; i++) {
        const struct go_bound *bound = go_bound_at(go, stack->frames[i].sp);
        if (bound)
            return bound->g;
    }
    return 0;
}

static uint64_t goroutine_with_id(const struct go *go, uint64_t id)
{
    for (uint64_t i = 0; id && i < go->g_count; i++)
        if (go_field(go, go_g_at(go, i), G_ID) == id)
            return go_g_at(go, i);
    return 0;
}

/* The function "shop.TestCart.func1" is of the test TestCart, and of all its subtests. */
static bool may_be_within(const char *function, const char *test)
{
    const char *last = strrchr(function, '/') ?: function, *name = strchrnul(last, '.');
    size_t length = strcspn(test, "/");

    if (!text_starts_with(name, ".Test") || text_starts_with(name, ".TestMain"))
        return true;
    return strcspn(name + 1, ".") == length && strncmp(name + 1, test, length) == 0;
}

/* Of the tests that `creator` may be part of, the one that is not paused; none if several are. */
static struct go_test only_test_running(struct go *go, const char *creator)
{
    struct go_test only = {0};

    for (uint64_t i = 0, count = 0; i < go->g_count; i++) {
        struct go_test test = test_of(go, go_g_at(go, i));
        if (test.name && count++ == MAX_TESTS)
            return (struct go_test){0};
        if (!test.name || !may_be_within(creator, test.name) || is_paused(go, test.g))
            continue;
        if (only.name)
            return (struct go_test){0};
        only = test;
    }
    return only;
}

/* A time.Time starts with a flag, 33 bits of seconds since 1885 and 30 of nanoseconds. */
static int64_t start_of(const struct go *go, uint64_t object)
{
    static const int64_t SECONDS_TO_1970 = 2682288000;
    uint64_t wall = runtime_number(&go->runtime, object + go->fields[TEST_START].offset, 8);

    return wall >> 63 ? ((int64_t)(wall << 1 >> 31) - SECONDS_TO_1970) * 1000 +
                            (int64_t)(wall & ((1 << 30) - 1)) / 1000000
                      : 0;
}

/* `own` may be 0. From Go 1.21, a goroutine knows which one started it. */
static struct go_test test_served_by(struct go *go, uint64_t own)
{
    uint64_t g = own;

    for (int i = 0; g && i < MAX_ANCESTORS; i++) {
        struct go_test test = test_of(go, g);
        if (test.name)
            return test;
        g = goroutine_with_id(go, go_field(go, g, G_PARENT_ID));
    }
    return only_test_running(go, creator_of(go, own));
}

static bool has_tests(struct go *go)
{
    return go->tables->format && go_read_test_fields(go) && go_read_scheduler(go);
}

bool go_find_test(struct runtime *runtime, struct frame_model *model, size_t thread,
                  struct inquest_test *test)
{
    struct go *go = (struct go *)runtime;

    if (!has_tests(go))
        return false;
    struct go_test found = test_served_by(go, goroutine_of_thread(go, model, thread));
    test->name = found.name;
    test->start_milliseconds = found.name ? start_of(go, found.object) : 0;
    return found.name;
}

const char *go_goroutine_test(struct runtime *runtime, uint64_t id)
{
    struct go *go = (struct go *)runtime;
    uint64_t g = has_tests(go) ? goroutine_with_id(go, id) : 0;

    return g ? test_served_by(go, g).name : NULL;
}
