#include "cmd/run/outcomes.h"

#include "cmd/run/hangs/hang_report.h"

#include <string.h>

void results_add_failure(struct results *results, pid_t pid, const char *program, const char *what,
                         const char *why)
{
    char name[256], text[1024];

    if (program && *program)
        snprintf(name, sizeof name, "%.200s (pid %d)", basename(program), pid);
    else
        snprintf(name, sizeof name, "process %d", pid);
    snprintf(text, sizeof text, "%s, but there is no report: %s", what, why);
    tally_add_failure(&results->findings->tally, name, text);
}

void outcome_publish(const struct outcome *outcome, struct results *results)
{
    json_object *entries = json_get(outcome->answer, "entries");

    if (!entries)
        results_add_failure(results, outcome->capture.pid, json_get_text(outcome->answer, "name"),
                            capture_is_of_hang(&outcome->capture) ? "it hung" : "it crashed",
                            json_get_text_or(outcome->answer, "error", "out of memory"));
    JSON_FOR_EACH (entry, entries) {
        fputs(json_get_text_or(entry, "text", ""), stderr);
        results_add(results, json_get(entry, "report"));
    }
}

static json_object *only_entry(const struct outcome *outcome)
{
    json_object *entries = json_get(outcome->answer, "entries");
    return json_count(entries) ? json_object_array_get_idx(entries, 0) : NULL;
}

static int64_t judgement_of(const struct outcome *outcome)
{
    int64_t judgement = json_get_number(outcome->capture.facts, "judgement");

    if (judgement != JUDGED_HANG_IF_WATCHDOG)
        return judgement;
    return json_get_flag(only_entry(outcome), "watchdog") ? JUDGED_HANG : JUDGED_NO_HANG;
}

static bool is_bystander(const struct outcome *outcome)
{
    return json_get_flag(only_entry(outcome) ?: outcome->capture.facts, "bystander");
}

/* A script may well run a server under timeout(1), and mean it to be killed. */
static void mention_tolerated(json_object *report, struct results *results)
{
    char reason[1024];

    snprintf(reason, sizeof reason, "%s. %s The command passed all the same",
             json_get_text_or(json_get(report, "signature"), "title", ""),
             json_get_text_or(json_get(report, "crash"), "summary", ""));
    tally_add_gap(&results->findings->tally, GAP_KILLED,
                  json_get_text_or(json_get(report, "process"), "executable", "a process"), reason,
                  false);
}

/* Is there a hang that explains why a bystander was held up? */
static bool has_culprit(const struct outcome *bystander, const struct outcome *outcomes,
                        size_t count)
{
    int64_t job = json_get_number(bystander->capture.facts, "job");

    for (const struct outcome *other = outcomes; other < outcomes + count; other++)
        if (judgement_of(other) == JUDGED_HANG && !is_bystander(other) &&
            (!job || job == json_get_number(other->capture.facts, "job")))
            return true;
    return false;
}

void outcomes_publish_hangs(const struct outcome *outcomes, size_t count, struct results *results)
{
    for (size_t i = 0; i < count; i++) {
        const struct outcome *outcome = &outcomes[i];
        if (judgement_of(outcome) == JUDGED_HANG &&
            !(is_bystander(outcome) && has_culprit(outcome, outcomes, count)))
            outcome_publish(outcome, results);
        else if (judgement_of(outcome) == JUDGED_TOLERATED && !is_bystander(outcome) &&
                 only_entry(outcome))
            mention_tolerated(json_get(only_entry(outcome), "report"), results);
    }
}

void outcome_deinit(struct outcome *outcome)
{
    json_object_put(outcome->capture.facts);
    json_object_put(outcome->answer);
}
