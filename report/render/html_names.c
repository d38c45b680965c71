#include "report/render/html_names.h"

#include "lib/base/text.h"
#include "report/render/abridge.h"
#include "report/render/markup.h"
#include "report/render/phrases.h"

#include <string.h>

enum { NAME_ROOM = 64 };

static bool begin_name(FILE *out, const char *whole, const char *shown)
{
    bool opens = strcmp(shown, whole) != 0;

    if (opens)
        markup(out, "<details class=\"name\"><summary title=\"Show the whole name\">");
    markup(out, "%s", shown);
    return opens;
}

static void write_whole_name(FILE *out, const char *whole)
{
    markup(out, "</summary><div class=\"whole\">%s</div></details>", whole);
}

void html_write_function(FILE *out, const struct frame *frame)
{
    char buffer[MAX_ABRIDGED_NAME];
    const char *whole = phrase_function(frame), *doubt = phrase_doubt(frame);
    json_object *others = frame->inlined ? NULL : frame->same_code_as;
    bool opens = begin_name(out, whole, abridge_name(whole, NAME_ROOM, buffer));

    if (frame->inlined)
        markup(out, " <span class=\"badge\">inlined</span>");
    if (frame->tail_call)
        markup(out, " <span class=\"badge\">tail call</span>");
    if (doubt)
        markup(out, " <span class=\"badge doubt\">%s</span>", doubt);
    if (opens)
        write_whole_name(out, whole);
    for (size_t i = 0; i < json_count(others); i++)
        markup(out, "<div class=\"note\">or %s</div>",
               abridge_name(json_text_at(others, i), NAME_ROOM, buffer));
}

void html_write_message(FILE *out, const char *message, json_object *crash)
{
    char buffer[MAX_ABRIDGED_NAME];
    const char *type = json_get_text_or(crash, "detail", "");

    if (!message)
        return;
    if (strcmp(json_get_text_or(crash, "cause", ""), "uncaught-exception") != 0 ||
        !text_starts_with(message, type))
        type = "";
    markup(out, "<div class=\"message\">");
    bool opens = begin_name(out, type, abridge_name(type, NAME_ROOM, buffer));
    markup(out, "%s", message + strlen(type));
    if (opens)
        write_whole_name(out, type);
    markup(out, "</div>\n");
}
