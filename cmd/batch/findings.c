#include "cmd/batch/findings.h"

#include "cmd/common/arguments.h"
#include "cmd/common/messages.h"
#include "cmd/common/overwrite.h"
#include "cmd/upload/upload.h"
#include "report/groups/gaps.h"
#include "report/groups/render.h"
#include "report/render/text.h"
#include "report/report.h"

enum { JUNIT = 0x400, MARKDOWN, HTML, BASELINE, WRITE_BASELINE, OUT, UPLOAD };

static const struct argp_option option_list[] = {
    {"junit", JUNIT, "FILE", 0, "Also write the results to FILE as JUnit XML"},
    {"markdown", MARKDOWN, "FILE", 0,
     "Also write the results as Markdown, such as for a GitHub job summary"},
    {"html", HTML, "FILE", 0, "Also write the results as one self-contained HTML page"},
    {"baseline", BASELINE, "FILE", 0,
     "Compare with the known bugs in FILE: mark each group new, known or gone, and exit with 3 if "
     "any is new"},
    {"write-baseline", WRITE_BASELINE, "FILE", 0,
     "Write the bugs that were found to FILE, for later use with --baseline"},
    {"out", OUT, "DIR", 0, "Keep one JSON report for each crash in DIR"},
    {"upload", UPLOAD, "URL", 0, "Also send each report to this collector or Sentry DSN"},
    {0},
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    struct findings *findings = state->input;
    const char **paths[] = {
        &findings->junit,         &findings->markdown,          &findings->html,
        &findings->baseline_path, &findings->new_baseline_path, &findings->out_folder};

    if (key == ARGP_KEY_INIT) {
        state->child_inputs[0] = &findings->upload;
        state->child_inputs[1] = &findings->output;
    } else if (key >= JUNIT && key <= OUT) {
        *paths[key - JUNIT] = parse_path(state, value);
    } else if (key == UPLOAD) {
        upload_set_url(state, &findings->upload, value);
    } else {
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static const struct argp_child children[] = {
    {&upload_argp, 0, "Uploading:", 3}, {&output_argp}, {0}};
const struct argp findings_argp = {option_list, parse_option, .children = children};

static const char *main_output_path(const struct findings *findings)
{
    return findings->runs_a_command && !findings->output.json ? findings->output.path
                                                              : output_path(&findings->output);
}

struct output_plan {
    struct planned_output items[OUTPUT_COUNT];
};

static struct output_plan plan_outputs(const struct findings *findings)
{
    enum file_kind json = findings->is_shard ? KIND_SHARD_SUMMARY : KIND_SUMMARY;

    return (struct output_plan){
        {{main_output_path(findings), findings->output.json ? json : KIND_SUMMARY_TEXT},
         {findings->junit, KIND_SUMMARY_TEXT},
         {findings->markdown, KIND_SUMMARY_TEXT},
         {findings->html, KIND_SUMMARY_TEXT},
         {findings->new_baseline_path, KIND_BASELINE}}};
}

bool findings_can_write(const struct findings *findings)
{
    struct output_plan plan = plan_outputs(findings);

    for (size_t i = 0; i < OUTPUT_COUNT; i++)
        if (!output_is_writable(plan.items[i].path))
            return false;
    return true;
}

bool findings_check_outputs(struct findings *findings, char *const *operands)
{
    struct output_plan plan = plan_outputs(findings);
    bool ok = true;

    for (size_t i = 0; i < OUTPUT_COUNT; i++) {
        struct planned_output output = plan.items[i];
        /* Only a new summary may take the baseline's place: that is how one is updated. */
        if (output.kind == KIND_SUMMARY_TEXT)
            ok = ok && output_check_input(output, findings->baseline_path);
        for (char *const *operand = operands; ok && *operand; operand++)
            ok = (findings->runs_a_command ? output_check_command_word
                                           : output_check_input)(output, *operand);
        for (size_t earlier = 0; earlier < i; earlier++)
            ok = ok && outputs_differ(plan.items[earlier].path, output.path);
        if (!findings->has_output_versions)
            findings->output_versions[i] = output_version(output.path);
        ok = ok && output_is_unchanged(output.path, findings->output_versions[i]) &&
             output_is_allowed(output);
    }
    findings->has_output_versions = true;
    return ok;
}

bool findings_writes(const struct findings *findings, const struct stat *file)
{
    const char *paths[] = {findings->output.path,   findings->junit,
                           findings->markdown,      findings->html,
                           "/dev/stdout",           "/dev/stderr",
                           findings->baseline_path, findings->new_baseline_path};
    struct stat status;

    for (size_t i = 0; i < LENGTH(paths); i++)
        if (paths[i] && stat(paths[i], &status) == 0 && is_same_regular_file(&status, file))
            return true;
    return false;
}

static bool read_baseline(struct baseline *baseline, const char *path, const struct rules *rules)
{
    struct inquest_error error;

    if (!path || baseline_read(baseline, path, rules, &error))
        return true;
    complain("the baseline %s: %s; one is made with --write-baseline FILE", path, error.message);
    return false;
}

/* The path of a baseline that --write-baseline will replace and --baseline does not name. */
static const char *other_replaced_baseline(const struct findings *findings)
{
    const char *path = findings->new_baseline_path;

    return path && output_version(path) && strcmp(path, findings->baseline_path ?: "") != 0 ? path
                                                                                            : NULL;
}

bool findings_start(struct findings *findings, const struct rules *rules)
{
    if (!tally_init(&findings->tally) ||
        !read_baseline(&findings->baseline, findings->baseline_path, rules) ||
        !read_baseline(&findings->replaced, other_replaced_baseline(findings), rules))
        return false;
    findings->tally.keeps_baseline_entries = findings->new_baseline_path;
    if (findings->out_folder && (!make_private_folder(findings->out_folder) ||
                                 access(findings->out_folder, W_OK | X_OK) != 0)) {
        complain("cannot write in %s: %m", findings->out_folder);
        return false;
    }
    return findings->has_started = true;
}

void findings_deinit(struct findings *findings)
{
    baseline_deinit(&findings->baseline);
    baseline_deinit(&findings->replaced);
    tally_deinit(&findings->tally);
}

static void write_table(FILE *out, json_object *summary)
{
    struct terminal terminal = terminal_for(out);
    summary_write_table(&terminal, summary);
}

/* A row of the table has no room for values. */
static void write_examples_and_table(FILE *out, json_object *summary)
{
    struct terminal terminal = terminal_for(out);
    json_object *groups = json_get(summary, "groups");

    JSON_FOR_EACH (group, groups) {
        AUTO_JSON json_object *example = group_example(group);
        if (report_has_values(example)) {
            report_write_text(&terminal, example, &(struct text_options){0});
            terminal_newline(&terminal);
        }
    }
    summary_write_table(&terminal, summary);
}

static bool write_file(const char *path, void (*write)(FILE *out, json_object *summary),
                       json_object *summary, enum file_access access)
{
    CLEANUP(output_deinit) struct output output;

    if (!output_open(&output, path, access))
        return false;
    write(output.stream, summary);
    return output_commit(&output);
}

static enum file_access access_for(json_object *summary)
{
    json_object *groups = json_get(summary, "groups");

    JSON_FOR_EACH (group, groups) {
        AUTO_JSON json_object *example = group_example(group);
        /* A short baseline's bugs have no id, and nothing of their process. */
        if (json_get(example, "id") && (!report_is_own(example) || report_has_values(example)))
            return FILE_PRIVATE;
    }
    return FILE_SHARED;
}

/* A baseline that could not be read is not to be replaced by a summary that knows no bugs. */
static bool would_lose_baseline(const struct findings *findings)
{
    return findings->baseline_path && !findings->baseline.groups &&
           !output_differs_from_input(findings->output.path, findings->baseline_path);
}

static bool write_baseline(struct findings *findings, json_object *summary, enum file_access access)
{
    struct baseline_update update = {&findings->tally, summary,
                                     findings->replaced.groups ? &findings->replaced
                                                               : &findings->baseline};
    CLEANUP(output_deinit) struct output output;

    if (!output_open(&output, findings->new_baseline_path, access) ||
        !baseline_write(output.stream, &update) || !output_commit(&output))
        return false;
    if (update.unseen)
        complain("%s keeps %zu bug%s that did not show, since not everything was looked at",
                 findings->new_baseline_path, update.unseen, update.unseen == 1 ? "" : "s");
    return true;
}

/* Whether run prints its table. A failed command alone is no reason, having said so itself. */
static bool has_more_than_command_failure(json_object *summary)
{
    CLEANUP(gap_list_deinit) gap_list gaps = summary_gaps(summary);

    return json_count(json_get(summary, "groups")) || json_get(summary, "expected") ||
           gaps.count > json_count(json_get(summary, "unfinished"));
}

json_object *findings_finish(struct findings *findings, bool *written)
{
    json_object *summary =
        tally_summary(&findings->tally, findings->baseline.groups ? &findings->baseline : NULL);
    bool has_main_output = main_output_path(findings) && !would_lose_baseline(findings);

    *written = summary;
    if (!summary)
        return NULL;
    /* These two are made to be kept, so they are written before there are values in the summary. */
    enum file_access access = access_for(summary);
    if (has_main_output && findings->output.json)
        *written &= write_file(findings->output.path, json_write, summary, access);
    if (findings->new_baseline_path && findings->has_started)
        *written &= write_baseline(findings, summary, access);
    if (findings->values) {
        tally_show_values(&findings->tally, summary);
        access = access_for(summary);
    }
    if (has_main_output && !findings->output.json)
        *written &=
            write_file(findings->output.path,
                       findings->values ? write_examples_and_table : write_table, summary, access);
    if (findings->runs_a_command && has_more_than_command_failure(summary))
        write_table(stderr, summary);
    if (is_under_github_actions())
        summary_write_annotations(stderr, summary, getenv("GITHUB_WORKSPACE") ?: ".");
    *written &=
        !findings->junit || write_file(findings->junit, summary_write_junit, summary, access);
    *written &= !findings->markdown ||
                write_file(findings->markdown, summary_write_markdown, summary, access);
    *written &= !findings->html || write_file(findings->html, summary_write_html, summary, access);
    *written &= !findings->upload.url || upload_flush(&findings->upload);
    return summary;
}
