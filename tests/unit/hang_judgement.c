/* The rules about hangs that depend on time, with times that a test of `run` could not arrange. */
#include "cmd/run/hangs/hang_report.h"
#include "cmd/run/hangs/process_waits.h"
#include "cmd/run/tracees.h"
#include "tests/support/unit.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

/* One runner kills two processes 100 s after the older started. Returns the younger's judgement. */
static int64_t judge_younger(double born, bool is_in_same_job, bool older_is_bystander)
{
    struct observed_process runner = {.has_ended = true, .status = 1};
    struct observed_process jobs[] = {{.is_signalled = true}, {.is_signalled = true}};
    struct observed_process older = {.is_reader = older_is_bystander}, younger = {.born = born};
    AUTO_JSON json_object *older_facts = hang_facts("", &older);
    AUTO_JSON json_object *facts = hang_facts("", &younger);
    struct kill kills[] = {
        {KILL_BY_RUNNER, &older, &runner, &jobs[0], .time = 100, .facts = older_facts},
        {KILL_BY_RUNNER, &younger, &runner, &jobs[!is_in_same_job], .time = 100, .facts = facts}};

    kills_judge(&(struct tracees){.kills.list = {kills, LENGTH(kills)}}, true);
    assert_int_equal(json_get_number(older_facts, "judgement"), JUDGED_HANG);
    return json_get_number(facts, "judgement");
}

TEST(a_test_that_had_just_started_beside_a_stuck_one_is_no_hang)
{
    assert_int_equal(judge_younger(99, true, false), JUDGED_NO_HANG);
    assert_int_equal(judge_younger(50, true, false), JUDGED_HANG);
    assert_int_equal(judge_younger(99, false, false), JUDGED_HANG);
    assert_int_equal(judge_younger(99, true, true), JUDGED_HANG);
}

static bool counts_as_running(pid_t pid, size_t sample_count)
{
    struct spin_samples samples = {.spinners = {{pid, .sample_count = sample_count}}};
    thread_activities activities = hang_read_activities(&(struct capture){.samples = &samples},
                                                        &(struct stopped_threads){pid, {&pid, 1}});
    bool is_running = activities.items[0].is_running;

    free(activities.items);
    return is_running;
}

TEST(one_old_sample_does_not_make_a_blocked_thread_spin)
{
    pid_t child = fork();

    if (child == 0)
        _exit(raise(SIGSTOP));
    assert_int_equal(waitpid(child, NULL, WUNTRACED), child);
    /* The stop is announced just before the child leaves its processor. */
    for (int i = 0; i < 60000 && thread_blocked_call(child).number < 0; i++)
        usleep(1000);
    bool with_one = counts_as_running(child, 1), with_many = counts_as_running(child, KEPT_SAMPLES);
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    assert_false(with_one);
    assert_true(with_many);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_test_that_had_just_started_beside_a_stuck_one_is_no_hang),
        cmocka_unit_test(one_old_sample_does_not_make_a_blocked_thread_spin)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
