#include "lib/testing/test.h"

#include "lib/testing/variables.h"
#include "lib/unwind/runtime.h"

#include <fnmatch.h>

/* The small programs that build systems run to learn what the machine can do. Many are meant to
 * crash where it cannot. */
static const struct {
    const char *program;
    const char *variable; /* which the build system exports, if the path alone proves nothing */
} probes[] = {
    {"*/conftest", "DUALCASE"},                          /* Autoconf */
    {"*/cmTC_[0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f]"}, /* CMake's try_run() */
    {"*/meson-private/tmp*/output.exe"},                 /* Meson's compiler.run() */
};

static bool probe_find(struct frame_model *model, size_t thread, struct inquest_test *test)
{
    struct module_map *map = model->unwinder->map;

    (void)thread;
    for (size_t i = 0; map->program && i < LENGTH(probes); i++)
        if (fnmatch(probes[i].program, map->program->info.path, 0) == 0 &&
            (!probes[i].variable || variable_at_start(map, probes[i].variable)))
            test->expected = INQUEST_EXPECTED_PROBE;
    return test->expected;
}

static bool runtime_test_find(struct frame_model *model, size_t thread, struct inquest_test *test)
{
    struct unwinder *unwinder = model->unwinder;
    const struct module *program = unwinder->map->program;

    /* Without stacks nothing has looked for runtimes. This is how Go names its test programs. */
    if (program && fnmatch("*.test", program->info.path, 0) == 0)
        unwinder_find_runtimes(unwinder);
    for (struct runtime *runtime = unwinder->runtimes; runtime; runtime = runtime->next)
        if (runtime->find_test && runtime->find_test(runtime, model, thread, test))
            return true;
    return false;
}

/* pytest is last, since any program that one of its tests starts inherits the name. */
static test_finder *const finders[] = {probe_find, runtime_test_find, googletest_find, libtest_find,
                                       pytest_find};

void test_find(struct frame_model *model, size_t thread, struct inquest_test *test)
{
    const struct test_note *noted = &model->unwinder->map->snapshot->notes.test;

    if (noted->is_present) {
        test->name = *noted->name ? noted->name : NULL;
        test->expected = *noted->expected ? noted->expected : NULL;
        return;
    }
    for (size_t i = 0; i < LENGTH(finders) && !finders[i](model, thread, test); i++)
        continue;
}
