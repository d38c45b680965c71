#include "cmd/analyze/analysis.h"
#include "cmd/batch/findings.h"
#include "cmd/common/arguments.h"
#include "cmd/common/command.h"
#include "cmd/common/messages.h"
#include "cmd/common/rules_option.h"
#include "cmd/run/tracer.h"
#include "cmd/run/workers.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/resource.h>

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
     "After TIME (such as 90s, 10m or 1h), report the processes that are still running, end them "
     "and exit with 124"},
    {"skip", SKIP, "GLOB", 0,
     "Do not watch programs whose name or path matches GLOB. May be repeated"},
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
    "Run a command, such as a test suite, and report each of its processes that crashes. No core "
    "file is needed."
    "\vThe exit status is the command's. If that is 0, it is 3 if there was a crash that the "
    "baseline does not list, or 4 if a privileged program could not be watched and --skip does not "
    "name it.",
    children,
};

static void on_crash_without_report(void *context, pid_t pid, const char *program, int number,
                                    const char *why)
{
    struct results *results = &((struct run *)context)->results;
    char what[64] = "its sanitizer ended it";

    if (number)
        snprintf(what, sizeof what, "it died of SIG%s", sigabbrev_np(number));
    if (!results_count_if_expected(results, pid, program))
        results_add_failure(results, pid, program, what, why);
}

static void on_forked(void *context, pid_t child)
{
    results_on_fork(&((struct run *)context)->results, child);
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
                  cause == UNWATCHED_KILLED          ? GAP_KILLED
                  : cause == UNWATCHED_AFTER_THE_END ? GAP_OUTLIVED
                                                     : GAP_UNWATCHED,
                  program, reason, cause == UNWATCHED_WHOLLY);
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
    struct tracer_hooks hooks = {self,  on_forked,   on_executed, on_crash_without_report,
                                 skips, on_unwatched};
    struct tracer_result result = {.exit_status = EXIT_FAILURE};
    struct findings *findings = &self->findings;
    bool written;

    self->results = (struct results){findings, &self->analysis.rules};
    findings->values = self->analysis.values;
    if (!findings_check_outputs(findings, self->command))
        return EXIT_FAILURE;
    /* Outputs are written even if the command cannot start, so that no earlier run's are left. */
    if (check_options(self))
        result = tracer_run(self->command, self->timeout, &hooks,
                            &(struct workers){&self->analysis, &self->results});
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
