#include "cmd/run/tests/test_names.h"

#include "cmd/analyze/analysis.h"
#include "cmd/run/tests/ctest.h"
#include "cmd/run/tracees.h"
#include "lib/base/clock.h"
#include "lib/process/proc.h"
#include "lib/testing/pytest.h"

#include <fnmatch.h>
#include <string.h>

/* A session keeps every program that it has seen open. */
enum { MAX_SESSION_USES = 200, MAX_ANCESTORS = 256 };

/* What the process's own memory says. */
static struct process_test read_test(struct test_names *names, pid_t pid, pid_t tid)
{
    struct inquest_error error;
    struct process_test found = {""};

    if (names->session_uses++ % MAX_SESSION_USES == 0) {
        inquest_session_destroy(names->session);
        names->session = inquest_session_create(&(struct inquest_options){0}, &error);
    }
    AUTO_PROCESS struct inquest_process *process =
        names->session ? inquest_open_running(names->session, pid, tid, &error) : NULL;
    const struct inquest_test *test = process ? inquest_test(process, 0) : NULL;
    if (test && !test->is_inherited) {
        snprintf(found.own, sizeof found.own, "%s", test->name ?: "");
        snprintf(found.expected, sizeof found.expected, "%s", test->expected ?: "");
        found.start_milliseconds = test->start_milliseconds;
        found.is_setup = test->is_setup;
    }
    return found;
}

/* Is that the name of the script or module that its interpreter was given? */
static bool runs_script(pid_t pid, const char *pattern)
{
    AUTO_STRINGS arguments = proc_strings_read(pid, "cmdline");

    for (size_t i = 1; i < arguments.list.count; i++)
        if (*arguments.list.items[i] != '-')
            return fnmatch(pattern, basename(arguments.list.items[i]), 0) == 0;
    return false;
}

/* Runners whose children must be named as they start: later the runner has moved on, or the child
 * has replaced the command by which it is known. */

static void name_ctest_child(struct test_names *names, struct tree_node *parent,
                             struct tree_node *child)
{
    (void)names;
    child->test = ctest_test_of(parent, child->key.pid);
}

/* The variable's value, unless the parent merely inherited it too. */
static const char *set_by_parent(const struct proc_strings *environment, pid_t parent,
                                 const char *name)
{
    const char *value = proc_strings_value(environment, name);
    AUTO_STRINGS inherited =
        value ? proc_strings_read(parent, "environ") : (struct proc_strings){0};
    const char *old = proc_strings_value(&inherited, name);

    return value && old && strcmp(old, value) == 0 ? NULL : value;
}

static void name_python_child(struct test_names *names, struct tree_node *parent,
                              struct tree_node *child)
{
    AUTO_STRINGS environment = proc_strings_read(child->key.pid, "environ");
    pid_t pid = parent->key.pid;
    const char *value = set_by_parent(&environment, pid, PYTEST_VARIABLE);

    if (value) {
        child->test = strndup(value, pytest_name_length(value));
        child->is_fixture = pytest_is_setup(value);
    } else if (runs_script(pid, "meson*")) {
        child->test = meson_test_of(&names->meson, pid, child->key.pid, &environment);
    } else if (!proc_strings_value(&environment, PYTEST_VARIABLE)) {
        /* A test may have given it an environment of its own. */
        struct process_test test = read_test(names, pid, pid);
        child->test = *test.own ? strdup(test.own) : NULL;
        child->is_fixture = test.is_setup;
    }
}

static const struct runner {
    const char *program;
    void (*name_child)(struct test_names *names, struct tree_node *parent, struct tree_node *child);
} runners[] = {
    {"ctest", name_ctest_child},
    {"ctest[0-9]*", name_ctest_child},
    {"*python*", name_python_child},
    {"pypy*", name_python_child},
};

static const struct runner *runner_of(struct tree_node *node)
{
    char path[PATH_MAX];

    if (node->is_runner_known)
        return node->runner;
    const char *program = basename(program_of(node->key.pid, path));
    node->is_runner_known = true;
    for (size_t i = 0; i < LENGTH(runners); i++)
        if (fnmatch(runners[i].program, program, 0) == 0)
            return node->runner = &runners[i];
    return node->runner = NULL;
}

void test_names_on_exec(struct test_names *names, pid_t pid)
{
    struct tree_node *child = process_tree_record(&names->tree, pid);

    if (!child)
        return;
    child->is_runner_known = false;
    if (child->exec_milliseconds)
        return;
    child->exec_milliseconds = (int64_t)(seconds_on(CLOCK_REALTIME) * 1000);
    struct tree_node *parent = process_tree_parent(&names->tree, child);
    if (parent && runner_of(parent))
        parent->runner->name_child(names, parent, child);
}

static pid_t thread_that_started(pid_t parent, pid_t child)
{
    pid_list threads = {0};
    pid_t found = parent;

    proc_threads(parent, &threads);
    ARRAY_FOR_EACH (tid, &threads) {
        pid_list children = {0};
        proc_thread_children(parent, *tid, &children);
        ARRAY_FOR_EACH (other, &children)
            found = *other == child ? *tid : found;
        free(children.items);
    }
    free(threads.items);
    return found;
}

/* The test that a parent is running now, unless the child is left over from an earlier one. */
static struct process_test present_test(struct test_names *names, const struct tree_node *parent,
                                        const struct tree_node *child)
{
    struct process_test test = {""};

    if (tree_node_is_alive(parent))
        test =
            read_test(names, parent->key.pid, thread_that_started(parent->key.pid, child->key.pid));
    if (child->exec_milliseconds && child->exec_milliseconds < test.start_milliseconds)
        *test.own = '\0';
    return test;
}

static void find_outer_test(struct test_names *names, struct tree_node *child,
                            struct process_test *found)
{
    for (int i = 0; child && i < MAX_ANCESTORS && !*found->outer; i++) {
        struct tree_node *parent = process_tree_parent(&names->tree, child);
        /* What a runner's child is for was settled as it started. A mere fork is a copy of its
         * parent, and has told all that the parent would. */
        bool asks_parent =
            parent && child->exec_milliseconds && (child->is_fixture || !parent->runner);
        struct process_test present =
            asks_parent ? present_test(names, parent, child) : (struct process_test){""};
        if (!child->is_fixture || (child->test && strcmp(child->test, present.own) == 0))
            snprintf(found->outer, sizeof found->outer, "%s", child->test ?: present.own);
        child = parent;
    }
}

/* Scripts that Autoconf did not write follow its custom too. */
static bool is_probe_of_script(const struct process_tree *tree, const struct tree_node *node)
{
    char path[PATH_MAX];
    const struct tree_node *parent = process_tree_parent(tree, node);

    return parent && strcmp(basename(program_of(node->key.pid, path)), "conftest") == 0 &&
           runs_script(parent->key.pid, "configure");
}

struct process_test test_names_find(struct test_names *names, pid_t pid, pid_t tid)
{
    struct tree_node *node = process_tree_record(&names->tree, pid);
    struct process_test found = read_test(names, pid, tid);

    if (node && is_probe_of_script(&names->tree, node))
        strcpy(found.expected, INQUEST_EXPECTED_PROBE);
    if (!*found.expected)
        find_outer_test(names, node, &found);
    return found;
}

void test_names_deinit(struct test_names *names)
{
    process_tree_deinit(&names->tree);
    json_object_put(names->meson.tests);
    inquest_session_destroy(names->session);
}
