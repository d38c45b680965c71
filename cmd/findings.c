#include "cmd/findings.h"

#include "cmd/arguments.h"
#include "report/groups/render.h"
#include "report/report.h"
#include "report/stored.h"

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
        state->child_inputs[0] = &findings->delivery;
        state->child_inputs[1] = &findings->output;
    } else if (key >= JUNIT && key <= OUT) {
        *paths[key - JUNIT] = parse_path(state, value);
    } else if (key == UPLOAD) {
        delivery_set_url(state, &findings->delivery, value);
    } else {
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static const struct argp_child children[] = {
    {&delivery_argp, 0, "Uploading:", 3}, {&output_argp}, {0}};
const struct argp findings_argp = {option_list, parse_option, .children = children};

static bool check_outputs(const struct findings *findings, bool (*check)(const char *path))
{
    return check(findings->output.path) && check(findings->junit) && check(findings->markdown) &&
           check(findings->html);
}

bool findings_can_write(const struct findings *findings)
{
    return check_outputs(findings, output_is_writable);
}

bool findings_start(struct findings *findings)
{
    struct inquest_error error;

    if (!check_outputs(findings, output_spares_binaries))
        return false;
    if (findings->baseline_path &&
        (!(findings->baseline = json_read_file(findings->baseline_path, &error)) ||
         !summary_check(findings->baseline, &error))) {
        complain("the baseline %s: %s; one is made with --json -o FILE", findings->baseline_path,
                 error.message);
        return false;
    }
    if (findings->out_folder && (!make_private_folder(findings->out_folder) ||
                                 access(findings->out_folder, W_OK | X_OK) != 0)) {
        complain("cannot write in %s: %m", findings->out_folder);
        return false;
    }
    return tally_init(&findings->tally);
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
        if (!report_is_own(json_get(group, "example")))
            return FILE_PRIVATE;
    return FILE_SHARED;
}

json_object *findings_finish(struct findings *findings, FILE *table_stream, bool *written)
{
    json_object *summary = tally_summary(&findings->tally, findings->baseline);
    enum file_access access = access_for(summary);

    *written = summary;
    if (!summary)
        return NULL;
    if (findings->output.json || findings->output.path || table_stream == stdout)
        *written &= write_file(findings->output.path,
                               findings->output.json ? json_write : write_table, summary, access);
    if (table_stream != stdout &&
        (json_count(json_get(summary, "groups")) || json_count(json_get(summary, "failures"))))
        write_table(table_stream, summary);
    *written &=
        !findings->junit || write_file(findings->junit, summary_write_junit, summary, access);
    *written &= !findings->markdown ||
                write_file(findings->markdown, summary_write_markdown, summary, access);
    *written &= !findings->html || write_file(findings->html, summary_write_html, summary, access);
    if (findings->delivery.url)
        delivery_flush(&findings->delivery);
    return summary;
}
