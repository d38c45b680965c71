#include "cmd/collector/pages/bug_cell.h"

#include "cmd/collector/pages/layout.h"

#include <string.h>

enum { NEW_FOR_SECONDS = 86400 };

/* The list has these in a signature; other tables have them beside it. */
static const char *signature_text(json_object *group, const char *key)
{
    return json_get_text_or(group, key, json_get_text_or(json_get(group, "signature"), key, ""));
}

struct sentence bug_distinction(json_object *group)
{
    return phrase_signed_distinction(json_get(group, "signature"), json_get_text(group, "detail"));
}

void bug_write_badges(FILE *out, json_object *group)
{
    const char *state = json_get_text_or(group, "state", "open");

    if (strcmp(state, "open") != 0)
        markup(out, " <span class=\"badge %s\">%s</span>", state, state);
    else if (json_get_number(group, "first_seen") > time(NULL) - NEW_FOR_SECONDS)
        markup(out, " <span class=\"badge new\" title=\"First seen in the last day\">new</span>");
}

void bug_write_programs(FILE *out, json_object *group)
{
    int64_t others = json_get_number(group, "program_count") - 1;

    markup(out, "%s", json_get_text(group, "program"));
    if (others > 0)
        markup(out, " and %s", format_count(others, "other", "others").text);
}

/* Without names, or with the same names in other files, nothing but the hash may differ. */
static bool looks_like_another(json_object *group, json_object *groups, const char *distinction)
{
    JSON_FOR_EACH (other, groups)
        if (other != group &&
            strcmp(signature_text(other, "title"), signature_text(group, "title")) == 0 &&
            json_object_equal(json_get(other, "program"), json_get(group, "program")) &&
            strcmp(bug_distinction(other).text, distinction) == 0)
            return true;
    return false;
}

void bug_write_cell(FILE *out, json_object *group, json_object *groups,
                    const struct list_query *query)
{
    struct sentence distinction = bug_distinction(group);

    markup(out, "<td class=\"bug\"><a class=\"title\"");
    if (query)
        link_write_href(out, group_path(signature_text(group, "hash")).text, query);
    markup(out, ">%s</a>", signature_text(group, "title"));
    if (query)
        bug_write_badges(out, group);
    if (json_get(group, "merged_count"))
        markup(out, " <span class=\"badge\">%s merged</span>",
               format_number(json_get_number(group, "merged_count")).text);
    markup(out, "<div class=\"distinction\"><b>");
    bug_write_programs(out, group);
    markup(out, "</b> %s", distinction.text);
    if (looks_like_another(group, groups, distinction.text))
        markup(out, " <code>%s</code>", signature_text(group, "hash"));
    markup(out, "</div><div class=\"faint line\">%s</div>", json_get_text(group, "summary"));
    if (json_get(group, "note"))
        markup(out, "<div class=\"line\"><i>Note:</i> %s</div>", json_get_text(group, "note"));
}
