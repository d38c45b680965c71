#include "cmd/analyze/analysis.h"
#include "cmd/batch/findings.h"
#include "cmd/common/arguments.h"
#include "cmd/common/command.h"
#include "cmd/common/messages.h"
#include "cmd/common/rules_option.h"
#include "cmd/run/results.h"
#include "cmd/run/tracer.h"
#include "report/json_read.h"
#include "report/render/text.h"
#include "report/shareable.h"
#include "report/signature.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>

struct run {
    struct analysis analysis;
    struct findings findings;
    ARRAY(const char *) skipped;
    double timeout;
    char **command;
    struct results results;
};

enum { TIMEOUT = 0x300, SKIP };

static const struct argp_option option_list[] = {
    {"timeout", TIMEOUT, "TIME", 0,
     "After this long (30, 90s, 10m, 1h), report the hung processes, end them and exit with 124"},
    {"skip", SKIP, "GLOB", 0, "Let go of programs whose name or path matches; may be repeated"},
    {0},
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    struct run *self = state->input;

    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &self->findings;
        state->child_inputs[1] = &self->analysis;
        state->child_inputs[2] = &self->analysis.rules;
        state->child_inputs[3] = &self->analysis.values;
        return 0;
    case TIMEOUT:
        self->timeout = parse_seconds(state, value);
        return 0;
    case SKIP:
        return ARRAY_PUSH(&self->skipped, value) ? 0 : ENOMEM;
    case ARGP_KEY_ARGS:
        self->command = state->argv + state->next;
        return 0;
    case ARGP_KEY_NO_ARGS:
        argp_error(state, "name a command after --");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp_child children[] = {{&findings_argp, 0, "Results:", 1},
                                             {&analysis_argp, 0, "Finding files:", 2},
                                             {&rules_argp},
                                             {&values_argp},
                                             {0}};

static const struct argp argp = {
    option_list,
    parse_option,
    "-- COMMAND [ARGUMENT...]",
    "Run a command, and report each process beneath it that crashes. No core file is needed."
    "\vThe exit status is the command's; or 3 if that was 0 and there was a crash outside the "
    "baseline; or 4 if a privileged program could not be watched and --skip does not name it.",
    children,
};

static void report_mark_as_hang(json_object *report)
{
    json_object *crash = json_get(report, "crash");

    if (json_get(crash, "deadlock"))
        return;
    json_set_text(crash, "cause", "hang");
    json_set_text(crash, "summary", "It was still running when the time was up.");
    report_sign(report);
}

/* This runs in a child, so that the tracer outlives whatever the analysis meets. */
static bool write_report(struct run *self, struct inquest_process *process,
                         const struct stopped_threads *stopped, const struct capture *capture,
                         FILE *out)
{
    AUTO_JSON json_object *report = analysis_live_report(&self->analysis, process, stopped);
    struct terminal terminal = terminal_for(stderr);

    if (!report)
        return false;
    if (capture->reason == CAPTURE_HANG)
        report_mark_as_hang(report);
    if (capture->amend && !capture->amend(capture, process, report))
        return fputs("{}", out) >= 0 && fflush(out) == 0;
    bool is_logged = results_on_analysed(&self->results, capture, process, report);
    json_write(out, report);
    if (!is_logged)
        return fflush(out) == 0;

    /* Standard error is a CI log, which many can read. There are values only if they were asked
     * for. */
    AUTO_JSON json_object *shown =
        report_shareable(report, (struct share_options){.with_values = true});
    setvbuf(stderr, NULL, _IOFBF, BUFSIZ);
    terminal_newline(&terminal);
    report_write_text(&terminal, shown, &(struct text_options){.sources = self->analysis.session});
    terminal_newline(&terminal);
    return fflush(NULL) == 0;
}

/* The report comes through a pipe, since a limit on the size of files holds for those in memory
 * too. */
static json_object *report_from_child(struct run *self, const struct stopped_threads *stopped,
                                      const struct capture *capture, struct inquest_error *error)
{
    AUTO_PROCESS struct inquest_process *process =
        inquest_open_stopped(self->analysis.session, stopped->pid, stopped->threads.items,
                             stopped->threads.count, capture->reason == CAPTURE_CRASH, error);
    int channel[2] = {-1, -1};

    if (!process)
        return NULL;
    pid_t child = pipe2(channel, O_CLOEXEC) == 0 ? fork() : -1;
    close(channel[child != 0]);
    if (child == 0) {
        results_on_reading(&self->results, capture);
        FILE *out = fdopen(channel[1], "w");
        bool reported = out && write_report(self, process, stopped, capture, out);
        inquest_session_save(self->analysis.session);
        _exit(reported ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    json_object *report = child > 0 ? json_read_fd(channel[0], error) : NULL;
    close(channel[0]);
    if (child > 0)
        TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
    *error = (struct inquest_error){INQUEST_ERROR_SYSTEM, "the analysis died"};
    return report;
}

static void add_failure(struct run *self, pid_t pid, const char *program, const char *what,
                        const char *why)
{
    char name[256], text[1024];

    if (program)
        snprintf(name, sizeof name, "%.200s (pid %d)", basename(program), pid);
    else
        snprintf(name, sizeof name, "process %d", pid);
    snprintf(text, sizeof text, "%s, but there is no report: %s", what, why);
    tally_add_failure(&self->findings.tally, name, text);
}

static void on_process_stopped(void *context, struct capture *capture,
                               const struct stopped_threads *stopped)
{
    struct run *self = context;
    struct inquest_error error = {.message = "its files cannot be looked for"};

    if (!results_on_held(&self->results, capture))
        return;
    /* A session for each, since the command may have rebuilt a program since the last. */
    AUTO_JSON json_object *report =
        analysis_start(&self->analysis) ? report_from_child(self, stopped, capture, &error) : NULL;

    analysis_stop(&self->analysis);
    if (!report)
        return add_failure(self, stopped->pid, NULL,
                           capture->reason == CAPTURE_HANG ? "it hung" : "it crashed",
                           error.message);
    if (json_object_object_length(report))
        results_add(&self->results, capture, report);
}

static void on_crash_without_report(void *context, pid_t pid, const char *program, int number,
                                    const char *why)
{
    char what[64] = "its sanitizer ended it";

    if (number)
        snprintf(what, sizeof what, "it died of SIG%s", sigabbrev_np(number));
    add_failure(context, pid, program, what, why);
}

static void on_executed(void *context, pid_t pid)
{
    results_on_exec(&((struct run *)context)->results, pid);
}

static bool skips(void *context, const char *program)
{
    ARRAY_FOR_EACH (glob, &((struct run *)context)->skipped)
        if (fnmatch(*glob, program, 0) == 0 || fnmatch(*glob, basename(program), 0) == 0)
            return true;
    return false;
}

static void on_unwatched(void *context, const char *program, enum unwatched_cause cause,
                         const char *reason)
{
    tally_add_gap(&((struct run *)context)->findings.tally,
                  cause == UNWATCHED_AFTER_THE_END ? GAP_OUTLIVED : GAP_UNWATCHED, program, reason,
                  cause == UNWATCHED_WHOLLY);
}

/* A bad option is refused before the command starts, and not at its first crash. */
static bool check_options(struct run *self)
{
    struct rlimit files;

    getrlimit(RLIMIT_NOFILE, &files);
    if (!findings_start(&self->findings, &self->analysis.rules) || !analysis_start(&self->analysis))
        return false;
    analysis_stop(&self->analysis);
    /* An analysis raises this limit, and the command would inherit that. */
    setrlimit(RLIMIT_NOFILE, &files);
    return true;
}

/* The command goes unnamed, since its arguments can hold secrets. */
static void note_ending(struct run *self, struct tracer_result result)
{
    char reason[64] = "it never started";

    if (result.timed_out)
        snprintf(reason, sizeof reason, "it timed out after %g s", self->timeout);
    else if (result.started)
        snprintf(reason, sizeof reason, "it failed with status %d", result.exit_status);
    if (result.exit_status)
        tally_add_gap(&self->findings.tally, GAP_UNFINISHED, "the command", reason, false);
    self->findings.tally.commands++;
}

static int run(struct run *self)
{
    struct tracer_hooks hooks = {self,  on_executed, on_process_stopped, on_crash_without_report,
                                 skips, on_unwatched};
    struct tracer_result result = {.exit_status = EXIT_FAILURE};
    struct findings *findings = &self->findings;
    bool written;

    self->results = (struct results){findings, &self->analysis.rules};
    findings->values = self->analysis.values;
    if (!findings_check_outputs(findings, self->command))
        return EXIT_FAILURE;
    /* Even if it cannot start there are outputs, so that none of an earlier run's is left. */
    if (check_options(self))
        result = tracer_run(self->command, self->timeout, &hooks);
    if (result.timed_out)
        complain("the command was ended after %g s", self->timeout);
    results_finish(&self->results);
    note_ending(self, result);

    /* The command may have made a program where an output is to go. */
    written = findings_check_outputs(findings, (char *[]){NULL});
    AUTO_JSON json_object *summary = written ? findings_finish(findings, &written) : NULL;
    if (result.exit_status)
        return result.timed_out ? EXIT_TIMED_OUT : result.exit_status;
    if (summary_has_new_bugs(summary) || json_count(json_get(summary, "failures")))
        return EXIT_CRASHES_FOUND;
    if (!written || self->results.failed)
        return EXIT_FAILURE;
    if (!summary_fails_gate(summary))
        return EXIT_SUCCESS;
    complain("a crash in an unwatched program would not have been seen; --skip NAME accepts that");
    return EXIT_UNWATCHED;
}

int run_main(int argc, char **argv)
{
    struct run self = {.findings.runs_a_command = true};
    /* In order, so that the command's own options are left to it even without "--". */
    int status =
        parse_arguments(&argp, argc, argv, ARGP_IN_ORDER, &self) ? run(&self) : EXIT_FAILURE;

    free(self.skipped.items);
    findings_deinit(&self.findings);
    analysis_deinit(&self.analysis);
    return status;
}
