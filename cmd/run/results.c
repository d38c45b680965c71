#include "cmd/run/results.h"

#include "cmd/batch/saved_reports.h"
#include "cmd/run/program_traits.h"
#include "cmd/run/tracees.h"
#include "report/frame.h"
#include "report/groups/expected.h"
#include "report/render/phrases.h"
#include "report/stacks.h"
#include "report/threads.h"

void results_on_fork(struct results *results, pid_t child)
{
    process_tree_record(&results->names.tree, child);
}

void results_on_exec(struct results *results, pid_t pid)
{
    test_names_on_exec(&results->names, pid);
}

static const char *unless_empty(const char *text)
{
    return *text ? text : NULL;
}

/* The caller frees it. */
static char *expecting_rule(const struct results *results, const struct process_test *test,
                            const char *program)
{
    return rules_expectation(results->rules, (struct crash_names){unless_empty(test->own), program})
               ?: rules_expectation(results->rules,
                                    (struct crash_names){unless_empty(test->outer)});
}

static bool count_if_expected(struct results *results, pid_t pid, const struct process_test *test,
                              const char *program)
{
    AUTO_FREE char *rule = expecting_rule(results, test, program);
    struct expected_crash crash = {
        unless_empty(test->expected) ?: rule, program ? basename(program) : NULL,
        unless_empty(test->own) ?: unless_empty(test->outer), .count = 1};
    struct tree_node *node = process_tree_record(&results->names.tree, pid);

    if (!crash.reason)
        return false;
    /* A sanitizer's finding and the abort that follows it are one crash. */
    if (!node || !node->is_counted)
        expected_set_add(&results->findings->tally.expected, crash);
    if (node)
        node->is_counted = true;
    return true;
}

bool results_count_if_expected(struct results *results, pid_t pid, const char *program)
{
    struct process_test test = test_names_find(&results->names, pid, pid);
    return count_if_expected(results, pid, &test, program);
}

char *results_test_of(struct results *results, pid_t pid, pid_t tid)
{
    struct process_test test = test_names_find(&results->names, pid, tid);
    const char *name = unless_empty(test.own) ?: unless_empty(test.outer);

    return name && !program_traits_of(pid, "").is_privileged ? strdup(name) : NULL;
}

bool results_on_held(struct results *results, struct capture *capture)
{
    pid_t tid = capture->tid ?: capture->pid;
    struct process_test test = test_names_find(&results->names, capture->pid, tid);
    char path[PATH_MAX];
    const char *program = program_of(tid, path);

    /* A suite can have thousands of these, so they are not analysed. What was meant to die was not
     * meant to hang. */
    if (!capture_is_of_hang(capture) && count_if_expected(results, capture->pid, &test, program))
        return false;
    AUTO_FREE char *rule = expecting_rule(results, &test, program);
    json_set_text(capture->facts, "outer_test", unless_empty(test.outer));
    json_set_text(capture->facts, "rule", rule);
    json_set_flag(capture->facts, "privileged", program_traits_of(capture->pid, "").is_privileged);
    return true;
}

/* For a hang, what is stuck has been put first since the report was built. A name that the process
 * merely inherited may be of a test that runs us, and is no nearer than what its ancestors told. */
static const char *own_test(struct inquest_process *process, json_object *report)
{
    json_object *goroutine = report_stuck_goroutine(report);

    if (goroutine)
        return inquest_goroutine_test(process, json_get_number(goroutine, "id"));
    const struct inquest_test *test =
        inquest_test(process, thread_index_in(process, report_first_thread(report)));
    return test && !test->is_inherited ? test->name : NULL;
}

static void name_test(const struct capture *capture, struct inquest_process *process,
                      json_object *report)
{
    const char *name = own_test(process, report) ?: json_get_text(capture->facts, "outer_test");

    if (name)
        json_set_text(report, "test", name);
    else
        json_object_object_del(report, "test");
}

bool results_on_analysed(const struct results *results, const struct capture *capture,
                         struct inquest_process *process, json_object *report)
{
    char source[256];

    name_test(capture, process, report);
    if (capture_is_of_hang(capture))
        json_object_object_del(report, "expected");
    rules_mark_expected(results->rules, report);
    json_set_text(report, "expected", json_get_text(capture->facts, "rule"));
    snprintf(source, sizeof source, "%.200s (pid %d)", phrase_program(report), capture->pid);
    json_set_text(report, "source", source);
    json_set_flag(json_get(report, "process"), "privileged",
                  json_object_get_boolean(json_get(capture->facts, "privileged")));
    return !json_get(report, "expected");
}

void results_add(struct results *results, json_object *report)
{
    tally_add_report(&results->findings->tally, report);
    results->failed |= !saved_report_write(results->findings, report,
                                           json_get_text_or(report, "source", ""), NULL);
}

void results_finish(struct results *results)
{
    test_names_deinit(&results->names);
    results->names = (struct test_names){0};
}
