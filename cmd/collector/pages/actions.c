#include "cmd/collector/pages/actions.h"

#include "cmd/collector/pages/bug_cell.h"
#include "cmd/collector/pages/layout.h"

static const char *hash_of(json_object *group)
{
    return json_get_text(json_get(group, "signature"), "hash");
}

static void begin_form(FILE *out, const char *hash)
{
    markup(out, "<form method=\"post\" action=\"/groups/%s\">", hash);
}

static void write_sign_in_hint(FILE *out, const struct visitor *visitor)
{
    if (visitor->changes == CHANGES_AFTER_SIGN_IN)
        markup(out,
               "<p class=\"hint\">Changes need the collector's admin token. If your browser asks "
               "you to sign in, give that as the password, with any user name.\n");
}

static void write_state(FILE *out, json_object *group, enum bug_state state)
{
    markup(out, "<p class=\"state\">");
    if (state == BUG_REGRESSED) {
        markup(out, "<b>Regressed.</b> It was marked as fixed ");
        layout_write_age(out, json_get_number(group, "decided_at"));
        markup(out, ", and then <a href=\"/reports/%s\">crashed again",
               json_get_text(group, "regressed_by"));
        markup(out, json_get(group, "regressed_in") ? " in version " : "");
        layout_write_version(out, json_get_text(group, "regressed_in"));
        markup(out, "</a>.");
    } else if (state == BUG_OPEN) {
        markup(out, "<b>Open.</b>");
    } else {
        markup(out, "<b>%s</b> ", state == BUG_FIXED ? "Fixed" : "Ignored");
        layout_write_age(out, json_get_number(group, "decided_at"));
        markup(out, ". %s",
               state == BUG_FIXED ? "It regresses if it crashes in a new version."
                                  : "Its crashes are still counted.");
    }
    markup(out, "</p>\n");
}

static void write_state_buttons(FILE *out, json_object *group, enum bug_state state)
{
    static const char *const captions[BUG_REGRESSED] = {"Reopen", "Mark as fixed", "Ignore"};

    begin_form(out, hash_of(group));
    for (enum bug_state other = 0; other < BUG_REGRESSED; other++)
        if (other != state)
            markup(out, "<button name=\"state\" value=\"%s\" class=\"%s\">%s</button>",
                   bug_state_names[other], other == BUG_FIXED ? "primary" : "", captions[other]);
    markup(out, "</form>\n");
}

static void write_note_form(FILE *out, json_object *group)
{
    const char *note = json_get_text(group, "note");

    markup(out, "<details><summary>%s</summary>", note ? "Edit the note" : "Add a note");
    begin_form(out, hash_of(group));
    /* A browser drops the first newline of a text area. */
    markup(out,
           "<textarea name=\"note\" rows=\"3\" maxlength=\"%ld\" aria-label=\"Note\" "
           "placeholder=\"A ticket, an owner, or what is known\">\n%s</textarea>"
           "<button>Save the note</button></form></details>\n",
           (long)MAX_NOTE, note);
}

static void write_merge_form(FILE *out, json_object *group)
{
    json_object *others = json_get(group, "merge_targets");

    markup(out, "<details><summary>Merge into another group</summary>"
                "<p class=\"hint\">For two groups that are one bug. They then share the other's "
                "state and note, and can be parted again.</p>");
    begin_form(out, hash_of(group));
    markup(out, "<input name=\"merged_into\" list=\"others\" required autocomplete=\"off\" "
                "aria-label=\"The other group\" placeholder=\"Choose, or paste its URL\">"
                "<button>Merge</button></form><datalist id=\"others\">");
    JSON_FOR_EACH (other, others)
        markup(out, "<option value=\"%s\">%s (%s) %s</option>", json_get_text(other, "hash"),
               json_get_text(other, "title"), json_get_text(other, "program"),
               bug_distinction(other).text);
    markup(out, "</datalist></details>\n");
}

static void write_merged(FILE *out, json_object *merged, const struct visitor *visitor)
{
    markup(out, "<table class=\"list groups merged\"><tr><th class=\"number\">Crashes"
                "<th colspan=\"2\">Merged into this group\n");
    JSON_FOR_EACH (group, merged) {
        markup(out, "<tr><td class=\"number count\">%s",
               format_number(json_get_number(group, "count")).text);
        bug_write_cell(out, group, merged, NULL);
        markup(out, "<td class=\"end\">");
        if (visitor->changes != CHANGES_NONE) {
            begin_form(out, json_get_text(group, "hash"));
            markup(out, "<button name=\"merged_into\" value=\"\">Part again</button></form>\n");
        }
    }
    markup(out, "</table>\n");
}

void actions_write_for_group(FILE *out, json_object *group, const struct visitor *visitor)
{
    enum bug_state state = bug_state_parse(json_get_text(group, "state"));
    bool may_change = visitor->changes != CHANGES_NONE;

    markup(out, "<section class=\"card actions\"><div class=\"heading\">");
    write_state(out, group, state);
    if (may_change)
        write_state_buttons(out, group, state);
    markup(out, "</div>");
    if (json_get(group, "note"))
        markup(out, "<blockquote>%s</blockquote>\n", json_get_text(group, "note"));
    if (may_change) {
        markup(out, "<div class=\"folds\">");
        write_note_form(out, group);
        write_merge_form(out, group);
        markup(out, "</div>");
    } else {
        markup(out, "<p class=\"hint\">%s\n",
               visitor->has_tokens ? "To mark, annotate or merge bugs, start the collector with "
                                     "--admin-token-file."
                                   : "Only the collector's own user and administrators can mark, "
                                     "annotate or merge bugs.");
    }
    write_sign_in_hint(out, visitor);
    markup(out, "</section>\n");
    if (json_count(json_get(group, "merged")))
        write_merged(out, json_get(group, "merged"), visitor);
}

/* The check box supplies the form's `action`, so the server also refuses a deletion that is not
 * confirmed. */
static void end_deletion(FILE *out, const char *caption, const struct visitor *visitor)
{
    markup(out,
           "<label><input type=\"checkbox\" name=\"action\" value=\"delete\" required> I know "
           "that this cannot be undone</label><button class=\"danger\">%s</button></form>",
           caption);
    write_sign_in_hint(out, visitor);
    markup(out, "</details>\n");
}

void actions_write_report_deletion(FILE *out, json_object *occurrence,
                                   const struct visitor *visitor)
{
    if (visitor->changes == CHANGES_NONE)
        return;
    markup(out,
           "<details class=\"deletion\"><summary>Delete this report</summary><p>This removes "
           "every trace of the report, and takes %s off its group's count.</p>"
           "<form method=\"post\" action=\"/reports/%s\">",
           format_count(json_get_number(occurrence, "count"), "crash", "crashes").text,
           json_get_text(occurrence, "id"));
    end_deletion(out, "Delete the report", visitor);
}

void actions_write_host_deletion(FILE *out, const char *host, const struct visitor *visitor)
{
    if (visitor->changes == CHANGES_NONE || !host)
        return;
    markup(out,
           "<details class=\"deletion\"><summary>Delete the host %s</summary><p>This removes "
           "every trace of <b>all reports from %s</b>, in every group and state, and not only "
           "what this page shows.</p><form method=\"post\" action=\"/reports\">"
           "<input type=\"hidden\" name=\"host\" value=\"%s\">",
           host, host, host);
    end_deletion(out, "Delete all its reports", visitor);
}
