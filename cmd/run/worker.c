#include "cmd/run/worker.h"

#include "cmd/analyze/process_copy.h"
#include "cmd/run/hangs/hang_report.h"
#include "lib/base/io.h"
#include "report/render/text.h"
#include "report/shareable.h"

#include <sys/prctl.h>

static struct debuginfod *fetcher; /* for the signal handler */

static void on_stop_fetching(int number)
{
    (void)number;
    fetcher->is_cancelled = true;
}

/* A Ctrl-C is for the command. The tracer decides how long its reports may still take. */
static void leave_foreground(struct analysis *analysis)
{
    sigset_t none;

    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    fetcher = &analysis->debuginfod;
    signal(SIGTTOU, SIG_IGN);
    sigaction(SIGNAL_STOP_FETCHING,
              &(struct sigaction){.sa_handler = on_stop_fetching, .sa_flags = SA_RESTART}, NULL);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

/* Standard error is a CI log, which many can read. There are values only if they were asked for. */
static json_object *render(const struct analysis *analysis, json_object *report)
{
    AUTO_JSON json_object *shown =
        report_shareable(report, (struct share_options){.with_values = true});
    struct terminal terminal = terminal_for(stderr);
    AUTO_FREE char *text = NULL;
    size_t size;

    if (!(terminal.out = open_memstream(&text, &size)))
        return NULL;
    terminal_newline(&terminal);
    report_write_text(&terminal, shown, &(struct text_options){.sources = analysis->session});
    terminal_newline(&terminal);
    return fclose(terminal.out) == 0 ? json_text(text) : NULL;
}

static void add_entry(const struct worker_input *input, const thread_activities *activities,
                      json_object *report, json_object *entries)
{
    const struct capture *capture = input->capture;
    json_object *entry = json_append(entries, json_object_new_object());

    if (capture_is_of_hang(capture) || report_is_of_time_out(report)) {
        report_make_hang(report, capture, input->process, activities, entry);
        if (input->analysis->values == VALUES_FIRST_THREAD)
            report_add_first_threads_variables(report, input->process);
    }
    rules_apply(&input->analysis->rules, report);
    if (results_on_analysed(input->results, capture, input->process, report))
        json_set(entry, "text", render(input->analysis, report));
    json_set(entry, "report", json_object_get(report));
}

static json_object *make_entries(const struct worker_input *input,
                                 const thread_activities *activities)
{
    const struct capture *capture = input->capture;

    if (capture->prepare)
        capture->prepare(capture, input->process);
    AUTO_JSON json_object *report =
        analysis_live_report(input->analysis, input->process, input->stopped);
    json_object *entries = report ? json_object_new_array() : NULL;
    if (!entries || (capture->amend && !capture->amend(capture, input->process, report)))
        return entries;
    AUTO_JSON json_object *parts = capture->divide ? capture->divide(report) : NULL;
    if (!parts)
        add_entry(input, activities, report, entries);
    JSON_FOR_EACH (part, parts)
        add_entry(input, activities, part, entries);
    return entries;
}

void worker_main(const struct worker_input *input)
{
    thread_activities activities = {0};
    const struct capture *capture = input->capture;
    struct copy_options options = {true, capture->reason != CAPTURE_CRASH || capture->prepare ||
                                             capture->amend};
    struct live_copy copy;
    char byte = 0;

    leave_foreground(input->analysis);
    if (capture_is_of_hang(input->capture))
        activities = hang_read_activities(input->capture, input->stopped);
    if (!process_copy(&copy, input->analysis, input->process, input->stopped->threads.items[0],
                      options) ||
        write(input->socket, &byte, 1) != 1)
        _exit(EXIT_FAILURE);
    live_copy_finish(&copy);

    FILE *out = read_waiting(input->socket, &byte, 1) == 1 ? fdopen(input->socket, "w") : NULL;
    json_object *answer = json_object_new_object();
    if (!out || !json_set(answer, "entries", make_entries(input, &activities)))
        _exit(EXIT_FAILURE);
    json_set_flag(answer, "fetch_timed_out", input->analysis->debuginfod.has_ever_timed_out);
    analysis_save(input->analysis);
    json_write(out, answer);
    _exit(fflush(out) == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
}
