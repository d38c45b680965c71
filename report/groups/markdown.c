/* GitHub's Markdown, within the 1 MiB that a job summary may have. */
#include "report/clip.h"
#include "report/groups/expected.h"
#include "report/groups/gaps.h"
#include "report/groups/history.h"
#include "report/groups/render.h"
#include "report/groups/tests.h"
#include "report/render/phrases.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_ROWS = 200, MAX_DETAILS = 40, MAX_CELL = 400, MAX_EXAMPLE = 16 << 10 };

/* In a code span nothing is markup, a link or a mention. Only a backtick or a bar could end it. */
static void write_code(FILE *out, const char *text)
{
    struct terminal terminal = {out, false};
    size_t length = clipped_length(text, MAX_CELL);

    fputs("` ", out);
    for (const char *end = text + length; text < end;) {
        int plain = (int)strcspn(text, "`|\\");
        plain = plain < end - text ? plain : (int)(end - text);
        terminal_print(&terminal, STYLE_PLAIN, "%.*s", plain, text);
        text += plain;
        if (text < end)
            fputs(*text++ == '|' ? "\\|" : text[-1] == '`' ? "'" : "/", out);
    }
    fputs(" `", out);
}

static void write_row(FILE *out, json_object *group)
{
    const char *status = json_get_text_or(group, "status", "");
    AUTO_JSON json_object *example = group_example(group);
    struct sentence distinction = phrase_distinction(example), tests = phrase_tests(group);
    const char *stress = *status && group_is_new(group) ? "**" : "";

    fprintf(out, "| %" PRId64 " | %s%s%s | ", json_get_number(group, "count"), stress, status,
            stress);
    write_code(out, group_title(group));
    if (*distinction.text) {
        fputs("<br>", out);
        write_code(out, distinction.text);
    }
    if (*tests.text) {
        fputs("<br>in ", out);
        write_code(out, tests.text);
    }
    if (*group_history(group).text)
        fprintf(out, "<br>%s", group_history(group).text);
    if (json_get(group, "doubt"))
        fprintf(out, "<br>%s", json_get_text_or(group, "doubt", ""));
    fputs(" | ", out);
    write_code(out, phrase_program(example));
    fprintf(out, " | `%s` |\n", group_hash(group));
}

/* An indented block has no fence that its text could close. */
static void write_example(FILE *out, json_object *group)
{
    AUTO_FREE char *text = group_example_text(group);

    fputs("\n### ", out);
    write_code(out, group_title(group));
    fputs("\n\n", out);
    for (const char *line = text, *end;
         line && (end = strchr(line, '\n')) && end - text < MAX_EXAMPLE; line = end + 1)
        fprintf(out, "    %.*s\n", (int)(end - line), line);
}

static void write_rest(FILE *out, size_t count)
{
    if (count > MAX_ROWS)
        fprintf(out, "\nAnd %zu more.\n", count - MAX_ROWS);
}

static void write_expected(FILE *out, json_object *entries)
{
    if (json_count(entries))
        fputs("\n| Expected crashes | Where | Why |\n|-:|-|-|\n", out);
    for (size_t i = 0; i < json_count(entries) && i < MAX_ROWS; i++) {
        struct expected_crash crash = expected_crash_read(json_object_array_get_idx(entries, i));
        fprintf(out, "| %" PRId64 " | ", crash.count);
        write_code(out, phrase_expected(&crash).text);
        fputs(" | ", out);
        write_code(out, crash.reason);
        fputs(" |\n", out);
    }
    write_rest(out, json_count(entries));
}

void summary_write_markdown(FILE *out, json_object *summary)
{
    json_object *groups = json_get(summary, "groups");
    CLEANUP(gap_list_deinit) gap_list gaps = summary_gaps(summary);
    size_t details = 0;

    fprintf(out, "## %s\n", summary_headline(summary).text);
    if (json_count(groups))
        fputs("\n| Crashes | Status | Bug | Program | Signature |\n|-:|-|-|-|-|\n", out);
    for (size_t i = 0; i < json_count(groups) && i < MAX_ROWS; i++)
        write_row(out, json_object_array_get_idx(groups, i));
    write_rest(out, json_count(groups));

    if (gaps.count)
        fputs("\n| Not looked at | What | Why |\n|-|-|-|\n", out);
    for (size_t i = 0; i < gaps.count && i < MAX_ROWS; i++) {
        fprintf(out, "| %s | ", gaps.items[i].label);
        write_code(out, gaps.items[i].subject);
        fputs(" | ", out);
        write_code(out, gaps.items[i].reason);
        fputs(" |\n", out);
    }
    write_rest(out, gaps.count);

    JSON_FOR_EACH (group, groups)
        if (group_is_new(group) && details++ < MAX_DETAILS)
            write_example(out, group);
    write_expected(out, json_get(summary, "expected"));
}
