#include "cmd/batch/findings.h"

#include "cmd/common/arguments.h"
#include "cmd/common/messages.h"
#include "cmd/common/overwrite.h"
#include "cmd/upload/upload.h"
#include "report/groups/gaps.h"
#include "report/groups/old_reports.h"
#include "report/groups/render.h"
#include "report/json_read.h"
#include "report/render/text.h"
#include "report/report.h"

enum { JUNIT = 0x400, MARKDOWN, HTML, BASELINE, OUT, UPLOAD };

static const struct argp_option option_list[] = {
    {"junit", JUNIT, "FILE", 0, "Also write JUnit XML"},
    {"markdown", MARKDOWN, "FILE", 0, "Also write Markdown, as for a GitHub job summary"},
    {"html", HTML, "FILE", 0, "Also write one self-contained page"},
    {"baseline", BASELINE, "FILE", 0,
     "An earlier --json: mark groups new, known or gone, and exit with 3 if any is new"},
    {"out", OUT, "DIR", 0, "Keep one JSON report for each crash in DIR"},
    {"upload", UPLOAD, "URL", 0, "Also send each report to a collector"},
    {0},
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    struct findings *findings = state->input;
    const char **paths[] = {&findings->junit, &findings->markdown, &findings->html,
                            &findings->baseline_path, &findings->out_folder};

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
         {findings->html, KIND_SUMMARY_TEXT}}};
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
    const char *paths[] = {findings->output.path,  findings->junit, findings->markdown,
                           findings->html,         "/dev/stdout",   "/dev/stderr",
                           findings->baseline_path};
    struct stat status;

    for (size_t i = 0; i < LENGTH(paths); i++)
        if (paths[i] && stat(paths[i], &status) == 0 && is_same_regular_file(&status, file))
            return true;
    return false;
}

/* A rule that is newer than the baseline must not make its crashes look new. A group that an older
 * inquest signed keeps that signature, by which it is matched. */
static void apply_rules_to_baseline(const struct rules *rules, json_object *baseline)
{
    json_object *groups = rules->skips.count ? json_get(baseline, "groups") : NULL;

    JSON_FOR_EACH (group, groups) {
        json_object *example = json_get(group, "example");
        if (!example)
            continue;
        report_update_signature(example);
        rules_apply(rules, example);
        if (!report_is_old(example))
            json_set(group, "signature", json_object_get(json_get(example, "signature")));
    }
}

bool findings_start(struct findings *findings, const struct rules *rules)
{
    struct inquest_error error;

    if (!tally_init(&findings->tally))
        return false;
    if (findings->baseline_path &&
        (!(findings->baseline = json_read_file(findings->baseline_path, &error)) ||
         !summary_check(findings->baseline, &error))) {
        json_object_put(findings->baseline);
        findings->baseline = NULL;
        complain("the baseline %s: %s; one is made with --json -o FILE", findings->baseline_path,
                 error.message);
        return false;
    }
    apply_rules_to_baseline(rules, findings->baseline);
    if (findings->out_folder && (!make_private_folder(findings->out_folder) ||
                                 access(findings->out_folder, W_OK | X_OK) != 0)) {
        complain("cannot write in %s: %m", findings->out_folder);
        return false;
    }
    return true;
}

void findings_deinit(struct findings *findings)
{
    json_object_put(findings->baseline);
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

    JSON_FOR_EACH (group, groups)
        if (report_has_values(json_get(group, "example"))) {
            report_write_text(&terminal, json_get(group, "example"), &(struct text_options){0});
            terminal_newline(&terminal);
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

    JSON_FOR_EACH (group, groups)
        if (!report_is_own(json_get(group, "example")) ||
            report_has_values(json_get(group, "example")))
            return FILE_PRIVATE;
    return FILE_SHARED;
}

/* A baseline that could not be read is not to be replaced by a summary that knows no bugs. */
static bool would_lose_baseline(const struct findings *findings)
{
    return findings->baseline_path && !findings->baseline &&
           !output_differs_from_input(findings->output.path, findings->baseline_path);
}

/* Whether run prints its table. A failed command alone is no reason, having said so itself. */
static bool has_more_than_command_failure(json_object *summary)
{
    CLEANUP(gap_list_deinit) gap_list gaps = summary_gaps(summary);

    return json_count(json_get(summary, "groups")) ||
           gaps.count > json_count(json_get(summary, "unfinished"));
}

json_object *findings_finish(struct findings *findings, bool *written)
{
    json_object *summary = tally_summary(&findings->tally, findings->baseline);
    bool has_main_output = main_output_path(findings) && !would_lose_baseline(findings);

    *written = summary;
    if (!summary)
        return NULL;
    /* The JSON is what a baseline is made of, so it is written before there are values in it. */
    if (has_main_output && findings->output.json)
        *written &= write_file(findings->output.path, json_write, summary, access_for(summary));
    if (findings->values)
        tally_show_values(&findings->tally, summary);
    enum file_access access = access_for(summary);
    if (has_main_output && !findings->output.json)
        *written &= write_file(findings->output.path, write_examples_and_table, summary, access);
    if (findings->runs_a_command && has_more_than_command_failure(summary))
        write_table(stderr, summary);
    *written &=
        !findings->junit || write_file(findings->junit, summary_write_junit, summary, access);
    *written &= !findings->markdown ||
                write_file(findings->markdown, summary_write_markdown, summary, access);
    *written &= !findings->html || write_file(findings->html, summary_write_html, summary, access);
    *written &= !findings->upload.url || upload_flush(&findings->upload);
    return summary;
}
