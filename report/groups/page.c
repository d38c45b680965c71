/* All groups on one self-contained page. */
#include "report/frame.h"
#include "report/groups/expected.h"
#include "report/groups/gaps.h"
#include "report/groups/history.h"
#include "report/groups/render.h"
#include "report/groups/tests.h"
#include "report/render/html.h"
#include "report/render/html_names.h"
#include "report/render/phrases.h"
#include "report/stacks.h"

enum { MAX_LISTED_CORES = 200 };

static void write_badge(FILE *out, json_object *group)
{
    const char *status = json_get_text(group, "status");

    if (status)
        markup(out, " <span class=\"badge %s\">%s</span>", group_is_new(group) ? "new" : status,
               status);
}

static void write_row(FILE *out, json_object *group)
{
    AUTO_JSON json_object *example = group_example(group);

    markup(out, "<tr><td class=\"number\">%ld<td><a href=\"#%s\">%s</a>",
           (long)json_get_number(group, "count"), group_hash(group), group_title(group));
    write_badge(out, group);
    if (json_get(group, "doubt"))
        markup(out, "<div class=\"note\">%s</div>", json_get_text(group, "doubt"));
    if (json_get(group, "tests"))
        markup(out, "<div>in <code>%s</code></div>", phrase_tests(group).text);
    markup(out,
           "<div class=\"faint\">%s</div><td class=\"wide\">%s<td class=\"tight "
           "wide\"><code>%s</code>\n",
           phrase_distinction(example).text, phrase_program(example), group_hash(group));
}

static void write_known_stack(FILE *out, json_object *thread)
{
    markup(out, "<table class=\"stack\">\n");
    FOR_EACH_FRAME (frame, thread) {
        markup(out, "<tr><td class=\"number faint\">%ld<td class=\"function\">", (long)frame.index);
        /* A baseline keeps no more of how a frame was found than whether it is a guess. */
        frame.trust = TRUST_CFI;
        html_write_function(out, &frame);
        markup(out, "<td>%s<td class=\"faint module\">%s%s%s\n", frame.file,
               frame.runtime ?: frame.module, frame.offset.is_known ? "+" : "",
               address_to_hex(frame.offset).text);
    }
    markup(out, "</table>\n");
}

/* A short baseline has a bug's cause and its functions, and no more. */
static void write_known_bug(FILE *out, json_object *example)
{
    json_object *crash = json_get(example, "crash"),
                *stacks = report_deadlocked_goroutines(example) ?: report_recorded_stacks(example) ?: json_get(example, "threads");
    const char *detail = json_get_text_or(crash, "detail", json_get_text(crash, "location"));

    html_write_message(out, detail, crash);
    JSON_FOR_EACH (stack, stacks)
        write_known_stack(out, stack);
}

static void write_crashes(FILE *out, json_object *group)
{
    json_object *cores = json_get(group, "cores");
    size_t count = json_count(cores);

    markup(out, "<details><summary>Crashes in this group (%ld)</summary><ul>\n",
           (long)json_get_number(group, "count"));
    for (size_t i = 0; i < count && i < MAX_LISTED_CORES; i++)
        markup(out, "<li><code>%s</code>\n", json_text_at(cores, i));
    if (count > MAX_LISTED_CORES)
        markup(out, "<li>and %ld more\n", (long)(count - MAX_LISTED_CORES));
    markup(out, "</ul></details>\n");
}

static void write_card(FILE *out, json_object *group)
{
    AUTO_JSON json_object *example = group_example(group);
    bool was_seen = json_get_number(group, "count");
    struct sentence history = group_history(group);

    markup(out,
           "<section class=\"card\" id=\"%s\"><a class=\"back\" href=\"#\">All groups</a><h2>%s",
           group_hash(group), group_title(group));
    write_badge(out, group);
    markup(out, "</h2>\n");
    if (json_get(group, "doubt"))
        markup(out, "<p class=\"note\">%s\n", json_get_text(group, "doubt"));
    if (*history.text)
        markup(out, "<p class=\"faint\">%s\n", history.text);
    if (!was_seen)
        markup(out, "<p class=\"faint\">It did not crash this time%s. This is from the baseline.\n",
               group_has_status(group, "gone") ? "" : ", as far as was looked");
    if (json_get(example, "id"))
        html_write_report(out, example);
    else
        write_known_bug(out, example);
    group_write_tests_html(out, group);
    if (was_seen)
        write_crashes(out, group);
    markup(out, "</section>\n");
}

/* The new bugs are why a job has failed, however rare they are. */
static void write_new_first(FILE *out, json_object *groups, void (*write)(FILE *, json_object *))
{
    JSON_FOR_EACH (group, groups)
        if (group_is_new(group))
            write(out, group);
    JSON_FOR_EACH (group, groups)
        if (!group_is_new(group))
            write(out, group);
}

void summary_write_html(FILE *out, json_object *summary)
{
    json_object *groups = json_get(summary, "groups");
    CLEANUP(gap_list_deinit) gap_list gaps = summary_gaps(summary);
    struct sentence headline = summary_headline(summary);

    html_begin_page(out, headline.text, NULL);
    markup(out, "<h1>%s</h1>\n", headline.text);
    if (json_count(groups)) {
        markup(out, "<table class=\"list\"><tr><th "
                    "class=\"number\">Crashes<th>Bug<th class=\"wide program\">Program<th "
                    "class=\"wide\">Signature\n");
        write_new_first(out, groups, write_row);
        markup(out, "</table>\n");
    }
    if (gaps.count) {
        markup(out, "<table class=\"list\"><tr><th colspan=\"2\">Not looked at\n");
        ARRAY_FOR_EACH (gap, &gaps)
            markup(out,
                   "<tr><td class=\"tight\"><span class=\"badge %s\">%s</span>"
                   "<td><code>%s</code><div class=\"faint\">%s</div>\n",
                   gap->is_error ? "error" : "doubt", gap->label, gap->subject, gap->reason);
        markup(out, "</table>\n");
    }
    summary_write_expected_html(out, summary);
    write_new_first(out, groups, write_card);
    html_end_page(out);
}
