#include "cmd/run/results.h"

#include "cmd/batch/saved_reports.h"
#include "cmd/run/program_traits.h"
#include "report/render/phrases.h"

void results_on_exec(struct results *results, pid_t pid)
{
    (void)results, (void)pid;
}

bool results_on_held(struct results *results, struct capture *capture)
{
    (void)results;
    json_set_flag(capture->facts, "privileged", program_traits_of(capture->pid, "").is_privileged);
    return true;
}

void results_on_reading(const struct results *results, const struct capture *capture)
{
    (void)results, (void)capture;
}

bool results_on_analysed(const struct results *results, const struct capture *capture,
                         struct inquest_process *process, json_object *report)
{
    char source[256];

    (void)results, (void)process;
    snprintf(source, sizeof source, "%.200s (pid %d)", phrase_program(report), capture->pid);
    json_set_text(report, "source", source);
    json_set_flag(json_get(report, "process"), "privileged",
                  json_object_get_boolean(json_get(capture->facts, "privileged")));
    return true;
}

void results_add(struct results *results, const struct capture *capture, json_object *report)
{
    (void)capture;
    tally_add_report(&results->findings->tally, report);
    results->failed |= !saved_report_write(results->findings, report,
                                           json_get_text_or(report, "source", ""), NULL);
}

void results_finish(struct results *results)
{
    (void)results;
}
