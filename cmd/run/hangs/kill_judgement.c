/* Decides, once the command has ended, which of the recorded kills were time-outs. */
#include "cmd/run/hangs/hang_report.h"
#include "cmd/run/hangs/kills.h"
#include "cmd/run/tracees.h"
#include "report/json_value.h"

#include <sys/wait.h>

/* In seconds. A program that goes on for longer after an alarm was not ended by it. */
static const double MAX_END_AFTER_ALARM = 2;

static bool has_failed(const struct observed_process *process)
{
    return process->has_ended && process->status;
}

static double age_of(const struct kill *kill)
{
    return kill->time - kill->victim->born;
}

/* As when timeout(1) ends a whole parallel suite, and with it the tests that had just started. */
static bool is_beside_older_victim(const struct kills *kills, const struct kill *kill)
{
    ARRAY_FOR_EACH (other, &kills->list)
        if (other->runners_child == kill->runners_child &&
            !json_get_flag(other->facts, "bystander") &&
            age_of(kill) < age_of(other) / MAX_AGE_RATIO)
            return true;
    return false;
}

static enum hang_judgement judge(const struct kills *kills, const struct kill *kill,
                                 bool has_command_failed)
{
    const struct observed_process *victim = kill->victim;

    if (kill->kind == KILL_BY_RUNNER) {
        if (!has_failed(kill->runner) || !kill->runners_child->is_signalled ||
            is_beside_older_victim(kills, kill))
            return JUDGED_NO_HANG;
        return has_command_failed || observed_is_test_runner(kill->runner) ? JUDGED_HANG
                                                                           : JUDGED_TOLERATED;
    }
    bool is_signalled = WIFSIGNALED(victim->status);
    if (!has_command_failed || (is_signalled && signal_dumps_core(WTERMSIG(victim->status)) &&
                                victim->ended - kill->time < MAX_END_AFTER_ALARM))
        return JUDGED_NO_HANG;
    return kill->kind == KILL_BY_ALARM && has_failed(victim) &&
                   victim->ended - kill->time < MAX_END_AFTER_ALARM
               ? JUDGED_HANG
               : JUDGED_HANG_IF_WATCHDOG;
}

/* Tests that pass may kill their helpers. A process whose parent was killed too is covered by
 * what is said of that parent. */
static bool is_worth_mention(const struct observed_process *victim, bool has_command_failed)
{
    const struct observed_process *parent = victim->parent;

    return has_command_failed && !(parent && (parent->is_signalled || !has_failed(parent)));
}

void kills_judge(struct tracees *tracees, bool has_command_failed)
{
    ARRAY_FOR_EACH (kill, &tracees->kills.list)
        if (kill->kind != KILL_UNEXPLAINED)
            json_set_number(kill->facts, "judgement",
                            judge(&tracees->kills, kill, has_command_failed));
        else if (is_worth_mention(kill->victim, has_command_failed))
            tracees->hooks->unwatched(
                tracees->hooks->context, json_get_text_or(kill->facts, "program", ""),
                UNWATCHED_KILLED, "it was killed by SIGKILL, whose sender is not known");
}
