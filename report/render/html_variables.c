#include "report/render/html_variables.h"

#include "report/render/abridge.h"
#include "report/render/markup.h"
#include "report/render/text_variables.h"

enum { PREVIEW_ROOM = 60, TYPE_ROOM = 48 };

static void write_line(FILE *out, const struct variable_fields *variable)
{
    const struct inquest_variable *own = &variable->own;
    AUTO_FREE char *value = variable_value_text(variable, PREVIEW_ROOM);
    char buffer[MAX_ABRIDGED_NAME];
    const char *type = abridge_name(own->type, TYPE_ROOM, buffer);

    markup(out, "<b>%s</b> = <span%s>%s</span>", own->is_base ? type : own->name,
           own->missing ? " class=faint" : "", value);
    markup(out, " <i title=\"%s\">%s%s</i>", own->type, own->is_base ? "base class" : type,
           own->is_argument ? ", argument" : "");
}

static bool has_shown_members(const struct variable_fields *variable)
{
    JSON_FOR_EACH (member, variable->members)
        if (!variable_read(member).own.is_internal)
            return true;
    return false;
}

/* The JSON parser has bounded their depth. */
void html_write_variables(FILE *out, json_object *variables)
{
    JSON_FOR_EACH (stored, variables) {
        struct variable_fields variable = variable_read(stored);
        bool opens = has_shown_members(&variable);
        if (variable.own.is_internal)
            continue;
        markup(out, opens ? "<details><summary>" : "<div>");
        write_line(out, &variable);
        markup(out, opens ? "</summary>\n" : "</div>\n");
        if (!opens)
            continue;
        html_write_variables(out, variable.members);
        if (variable.own.is_truncated && variable.own.has_length)
            markup(out, "<div class=\"faint\">... %ld in all</div>", (long)variable.own.length);
        else if (variable.own.is_truncated)
            markup(out, "<div class=\"faint\">...</div>");
        markup(out, "</details>\n");
    }
}
