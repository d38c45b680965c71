#include "cmd/batch/batch.h"
#include "cmd/batch/saved_reports.h"
#include "cmd/common/arguments.h"
#include "cmd/common/command.h"
#include "cmd/common/messages.h"
#include "cmd/common/output.h"
#include "cmd/common/progress.h"
#include "cmd/common/rules_option.h"
#include "lib/base/text.h"
#include "report/json_read.h"

#include <locale.h>
#include <string.h>

struct batch_command {
    struct batch batch;
    struct pool pool;
    char **paths;
};

enum { SHARD = 0x300, TIMEOUT, EXCLUDE };
enum { MAX_JOBS = 1024, DEFAULT_TIMEOUT_SECONDS = 120, MAX_HELD_SIZE = 32 << 20 };

static const struct argp_option option_list[] = {
    {"exclude", EXCLUDE, "GLOB", 0,
     "Skip files, folders and archive members whose path ends with GLOB. May be repeated"},
    {"jobs", 'j', "N", 0, "Analyse N cores at once (default: one for each processor)"},
    {"shard", SHARD, "I/N", 0,
     "Split the work into N parts, and do only part I, counting from 1. To merge the parts, run "
     "batch on their --json outputs"},
    {"timeout", TIMEOUT, "TIME", 0,
     "Give up on a core whose analysis makes no progress for TIME (default: 120s)"},
    {0},
};

static unsigned parse_count(const char *text, char **end)
{
    unsigned long count = strtoul(text, end, 10);
    return count <= INT_MAX ? (unsigned)count : 0;
}

/* A shell's completion writes a folder as ./name/ */
static const char *trim_glob(char *glob)
{
    for (size_t length = strlen(glob); length > 1 && glob[length - 1] == '/';)
        glob[--length] = '\0';
    return text_starts_with(glob, "./") ? glob + 2 : glob;
}

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    struct batch_command *self = state->input;
    struct batch *batch = &self->batch;
    char *end;

    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &batch->findings;
        state->child_inputs[1] = &batch->analysis;
        state->child_inputs[2] = &batch->analysis.rules;
        state->child_inputs[3] = &batch->analysis.values;
        break;
    case 'j':
        self->pool.size = parse_number(state, "-j", value, 1, MAX_JOBS);
        break;
    case SHARD:
        batch->shard = parse_count(value, &end) - 1;
        batch->shard_count = *end == '/' ? parse_count(end + 1, &end) : 0;
        if (*end || batch->shard >= batch->shard_count)
            argp_error(state, "--shard takes I/N with I from 1 to N, such as 2/8");
        break;
    case EXCLUDE:
        return ARRAY_PUSH(&batch->exclusions, trim_glob(value)) ? 0 : ENOMEM;
    case TIMEOUT:
        self->pool.timeout_seconds = parse_seconds(state, value);
        break;
    case ARGP_KEY_ARGS:
        self->paths = state->argv + state->next;
        break;
    case ARGP_KEY_NO_ARGS:
        argp_error(state, "name at least one folder, archive, core or report");
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static const struct argp_child children[] = {{&findings_argp, 0, "Results:", 1},
                                             {&analysis_argp, 0, "Finding files:", 2},
                                             {&rules_argp},
                                             {&values_argp},
                                             {0}};

static const struct argp argp = {
    option_list,
    parse_option,
    "PATH...",
    "Analyse many cores, and group the crashes by bug. Each PATH is a folder, an archive, a core, "
    "a file of JSON reports, the --json output of an earlier batch, or - for standard input."
    "\vThe exit status is 1 if anything that may hold a core could not be read. Otherwise it is 3 "
    "if a group is not in the --baseline.",
    children,
};

static void receive(void *context, char *bytes, size_t size)
{
    struct batch *batch = context;
    struct tally *tally = &batch->findings.tally;
    struct message message = message_read(bytes, size);
    enum message_kind kind = message.head.kind;
    AUTO_JSON json_object *summary = kind == MESSAGE_SUMMARY ? message_parse_body(&message) : NULL;

    if (kind == MESSAGE_REPORT)
        message_tally(&message, NULL, tally);
    else if (kind == MESSAGE_SUMMARY)
        tally_add_summary(tally, summary);
    else if (kind == MESSAGE_FAILURE)
        tally_add_failure(tally, message.path, message.body);
    else if (kind == MESSAGE_EXCLUDED)
        tally_add_excluded(tally, message.path);
    else if (kind == MESSAGE_PASSED_OVER)
        tally->passed_over += strtoll(message.body, NULL, 10);
    else if (!held_reports_add(batch, &message))
        tally_add_failure(tally, message.path, "out of memory");
    batch->claims->holds_too_much = batch->held.size > MAX_HELD_SIZE;
}

/* One archive can hold all the crashes, so they are counted as well as the files. */
static void show_progress(void *context)
{
    const struct batch *batch = context;
    size_t crashes =
        json_object_object_length(batch->findings.tally.seen) + batch->held.reports.count;
    static char label[64];

    snprintf(label, sizeof label, "Analysing (crashes: %zu), files", crashes);
    progress_show(label, PROGRESS_ITEMS, batch->claims->files_done, batch->files.count);
}

static void on_work_lost(void *context, const struct pool_slot *slot, const char *why)
{
    struct batch *batch = context;
    const struct assignment *assignment = (const struct assignment *)slot->note;

    tally_add_failure(&batch->findings.tally, assignment->path, why);
    AUTO_FREE char *outer = strndup(assignment->path, assignment->outer_length);
    if (outer && *outer && assignment->path[assignment->outer_length])
        tally_add_failure(&batch->findings.tally, outer,
                          "it was read only as far as a member that ended its worker");
    /* An archive that ended a worker between members would end the next one too. */
    if (!assignment->is_member) {
        batch->claims->files[assignment->file].is_open_archive = false;
        batch->claims->files_done++;
    }
}

/* Opens the archives again that have stale reports, for idle workers to join. */
static bool reread_stale_cores(struct batch_command *self)
{
    struct batch *batch = &self->batch;

    for (size_t i = 0; i < batch->files.count; i++)
        if (held_reports_next_stale(&batch->held, i, 0)) {
            batch->claims->files[i].is_open_archive = true;
            batch->claims->files[i].next_member = 0;
            batch->claims->files_done--;
        }
    batch->is_rereading = true;
    bool ok = pool_run(&self->pool);
    batch->is_rereading = false;
    return ok;
}

/* Reads files until there are none left, or until their archives take too much room. */
static bool analyse_some(struct batch_command *self)
{
    struct batch *batch = &self->batch;

    batch->claims->holds_too_much = false;
    /* Without a temporary file, only an archive that has binaries is the worse off. */
    binary_store_create(&batch->binaries);
    bool ok =
        pool_run(&self->pool) && (!held_reports_mark_stale(batch) || reread_stale_cores(self));
    binary_store_deinit(&batch->binaries);
    return held_reports_release(batch) && ok;
}

static bool analyse_all(struct batch_command *self)
{
    struct batch *batch = &self->batch;
    size_t size = sizeof *batch->claims + batch->files.count * sizeof *batch->claims->files;

    batch->claims = shared_allocate(size);
    bool ok = batch->claims;
    while (ok && batch->claims->next_file < batch->files.count)
        ok = analyse_some(self);
    shared_free(batch->claims, size);
    return ok;
}

/* A merge that lacks a shard has left cores unread. So may a run whose summary is merged. */
static bool has_failed(const struct findings *findings, json_object *summary)
{
    return json_count(json_get(summary, "failures")) ||
           (!findings->is_shard && json_get(summary, "shards")) ||
           (findings->baseline_path && summary_fails_gate(summary));
}

static int run_batch(struct batch_command *self)
{
    struct batch *batch = &self->batch;
    bool written;

    batch->findings.values = batch->analysis.values;
    batch->findings.is_shard = batch->shard_count > 1;
    if (!findings_check_outputs(&batch->findings, self->paths))
        return EXIT_FAILURE;
    /* A bad option is refused once here, and not by every worker or after hours of work. */
    if (!findings_start(&batch->findings, &batch->analysis.rules) ||
        !findings_can_write(&batch->findings) || !analysis_start(&batch->analysis))
        return EXIT_FAILURE;
    analysis_stop(&batch->analysis);
    tally_add_shard(&batch->findings.tally, batch->shard + 1, batch->shard_count);
    if (batch->findings.out_folder)
        batch->settings = settings_digest(&batch->analysis) ^ rules_digest(&batch->analysis.rules);
    if (!batch_list_files(batch, self->paths) || !analyse_all(self))
        return EXIT_FAILURE;

    AUTO_JSON json_object *summary = findings_finish(&batch->findings, &written);
    CLEANUP(gap_list_deinit) gap_list gaps = summary_gaps(summary);
    bool failed = has_failed(&batch->findings, summary);
    /* When no table is printed, nothing else would explain the exit status. */
    if (failed && (batch->findings.output.json || batch->findings.output.path))
        ARRAY_FOR_EACH (gap, &gaps)
            complain("%s: %s", gap->subject, gap->reason);
    if (failed || !written)
        return EXIT_FAILURE;
    return batch->findings.baseline_path && summary_has_new_bugs(summary) ? EXIT_CRASHES_FOUND
                                                                          : EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    static struct batch_command self;

    self.batch.shard_count = 1;
    self.pool = (struct pool){
        processor_count(), DEFAULT_TIMEOUT_SECONDS, &self.batch, batch_work, receive, on_work_lost,
        show_progress};
    progress_enable();
    /* libarchive gives names in the locale's encoding. */
    setlocale(LC_CTYPE, "C.UTF-8");

    int status = parse_arguments(&argp, argc, argv, 0, &self) ? run_batch(&self) : EXIT_FAILURE;
    ARRAY_FOR_EACH (file, &self.batch.files)
        free(*file);
    free(self.batch.files.items);
    free(self.batch.exclusions.items);
    findings_deinit(&self.batch.findings);
    analysis_deinit(&self.batch.analysis);
    return status;
}
