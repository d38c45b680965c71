/* Which test a process was running, by its own memory. There is a file for each framework; Go's is
 * with the rest of that runtime. */
#pragma once

#include "lib/frames/model.h"

/* As inquest_test(). `test` starts zeroed, and its texts are put in the unwinder's arena. */
void test_find(struct frame_model *model, size_t thread, struct inquest_test *test);

/* Each is asked about every process, so must turn away others' at next to no cost. True if the
 * process is that framework's, even between tests. */
typedef bool test_finder(struct frame_model *model, size_t thread, struct inquest_test *test);
test_finder googletest_find, libtest_find, pytest_find;

/* Can the thread's stack be walked? Not in a process that inquest_open_running() opened. */
static inline bool test_has_stacks(const struct frame_model *model)
{
    return !model->unwinder->map->snapshot->is_running;
}
