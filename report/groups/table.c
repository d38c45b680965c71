/* Groups as text. */
#include "lib/base/text.h"
#include "report/groups/expected.h"
#include "report/groups/history.h"
#include "report/groups/render.h"
#include "report/groups/summary.h"
#include "report/groups/tests.h"
#include "report/render/phrases.h"
#include "report/render/text.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_EXPECTED_ROWS = 20 };

char *group_example_text(json_object *group)
{
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);

    if (!out)
        return NULL;
    AUTO_JSON json_object *example = group_example(group);
    report_write_text(&(struct terminal){out, false}, example,
                      &(struct text_options){.first_thread_only = true});
    fclose(out);
    return text;
}

static void start_line_at(const struct terminal *terminal, int column)
{
    terminal_newline(terminal);
    terminal_print(terminal, STYLE_PLAIN, "%*s", column, "");
}

/* Returns whether the example lacks a binary. */
static bool write_row(const struct terminal *terminal, json_object *group, bool shows_status)
{
    AUTO_JSON json_object *example = group_example(group);
    const char *status = json_get_text_or(group, "status", ""), *program = phrase_program(example),
               *source = json_get_text_or(example, "source", ""),
               *missing = phrase_module_without(example, LACK_FILE);
    struct sentence distinction = phrase_distinction(example), tests = phrase_tests(group);
    int margin =
        terminal_print(terminal, STYLE_STRONG, "%7" PRId64 "  ", json_get_number(group, "count"));

    if (shows_status)
        margin += terminal_print(terminal, group_is_new(group) ? STYLE_ALARM : STYLE_FAINT, "%-11s",
                                 status);
    margin += terminal_print(terminal, STYLE_FAINT, "%s  ", group_hash(group));
    size_t column = margin + terminal_print(terminal, STYLE_STRONG, "%s", group_title(group));
    if (*distinction.text) {
        if (column + strlen(" ()") + strlen(distinction.text) > terminal_width(terminal))
            start_line_at(terminal, margin - 1);
        terminal_print(terminal, STYLE_PLAIN, " (%s)", distinction.text);
    }
    start_line_at(terminal, margin);
    /* From run, the source is "PROGRAM (pid N)" already. From a baseline, there is none. */
    if (!text_starts_with(source, program) || !strstr(source, " (pid "))
        terminal_print(terminal, STYLE_FAINT, *source ? "%s: " : "%s", program);
    terminal_print(terminal, STYLE_FAINT, "%s", source);
    if (missing)
        terminal_print(terminal, STYLE_CAUTION, "  [without %s]", missing);
    if (*tests.text) {
        start_line_at(terminal, margin);
        terminal_print(terminal, STYLE_PLAIN, "in %s", tests.text);
    }
    struct sentence history = group_history(group);
    if (*history.text) {
        start_line_at(terminal, margin);
        terminal_print(terminal, STYLE_FAINT, "%s", history.text);
    }
    if (json_get(group, "doubt")) {
        start_line_at(terminal, margin);
        terminal_print(terminal, STYLE_CAUTION, "%s", json_get_text_or(group, "doubt", ""));
    }
    terminal_newline(terminal);
    return missing;
}

static void write_expected(const struct terminal *terminal, json_object *entries)
{
    size_t count = json_count(entries);

    terminal_print_line(terminal, STYLE_FAINT, "EXPECTED");
    for (size_t i = 0; i < count && i < MAX_EXPECTED_ROWS; i++) {
        struct expected_crash crash = expected_crash_read(json_object_array_get_idx(entries, i));
        terminal_print(terminal, STYLE_PLAIN, "%7" PRId64 "  %s", crash.count,
                       phrase_expected(&crash).text);
        terminal_print_line(terminal, STYLE_FAINT, " (%s)", crash.reason);
    }
    if (count > MAX_EXPECTED_ROWS)
        terminal_print_line(terminal, STYLE_FAINT, "%9sand %zu more, which --json lists", "",
                            count - MAX_EXPECTED_ROWS);
    terminal_newline(terminal);
}

static void write_gaps(const struct terminal *terminal, const gap_list *gaps)
{
    terminal_print_line(terminal, STYLE_FAINT, "NOT LOOKED AT");
    ARRAY_FOR_EACH (gap, gaps) {
        terminal_print(terminal, gap->is_error ? STYLE_CAUTION : STYLE_FAINT, " %-10s  ",
                       gap->label);
        terminal_print_line(terminal, STYLE_PLAIN, "%s: %s", gap->subject, gap->reason);
    }
    terminal_newline(terminal);
}

void summary_write_table(const struct terminal *terminal, json_object *summary)
{
    json_object *groups = json_get(summary, "groups");
    CLEANUP(gap_list_deinit) gap_list gaps = summary_gaps(summary);
    bool lacks_binaries = false, shows_status = false;

    JSON_FOR_EACH (group, groups)
        shows_status |= json_get(group, "status") != NULL;
    JSON_FOR_EACH (group, groups) {
        if (!group_index) {
            terminal_print_line(terminal, STYLE_FAINT, "CRASHES  %s%-18sBUG, AND AN EXAMPLE",
                                shows_status ? "STATUS     " : "", "SIGNATURE");
        }
        lacks_binaries |= write_row(terminal, group, shows_status);
    }
    if (json_count(groups))
        terminal_newline(terminal);
    if (json_get(summary, "expected"))
        write_expected(terminal, json_get(summary, "expected"));
    if (gaps.count)
        write_gaps(terminal, &gaps);
    if (lacks_binaries) {
        terminal_print_line(
            terminal, STYLE_CAUTION,
            "Without the binaries that ran, a bug may be in several groups; supply them "
            "through --search or --sysroot.");
    }
    terminal_print_line(terminal, STYLE_PLAIN, "%s", summary_headline(summary).text);
}
