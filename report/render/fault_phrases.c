#include "report/render/fault_phrases.h"

#include "report/render/abridge.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static void add_field(struct sentence *sentence, const char *before, const char *text)
{
    size_t length = strlen(sentence->text);

    if (text)
        snprintf(sentence->text + length, sizeof sentence->text - length, "%s%.200s", before, text);
}

struct sentence phrase_access(json_object *fault)
{
    int64_t size = json_get_number(fault, "size");
    struct sentence sentence = {""};
    char bytes[32];

    snprintf(bytes, sizeof bytes, "%" PRId64 " byte%s", size, size == 1 ? "" : "s");
    add_field(&sentence, "", json_get_text(fault, "access"));
    add_field(&sentence, " of ", size ? bytes : NULL);
    add_field(&sentence, " at ", json_get_text(fault, "address"));
    add_field(&sentence, ", bad ", json_get_text(fault, "operand"));
    add_field(&sentence, " in ", json_get_text(fault, "register"));
    add_field(&sentence, ": ", json_get_text(fault, "instruction"));
    return sentence;
}

struct sentence phrase_step_place(json_object *step)
{
    enum { NAME_ROOM = 64 };
    const char *file = json_get_text(step, "file"), *function = json_get_text(step, "function");
    struct sentence sentence = {""};
    char line[24], name[MAX_ABRIDGED_NAME];

    snprintf(line, sizeof line, "%" PRId64, json_get_number(step, "line"));
    add_field(&sentence, json_get_flag(step, "earlier") ? "earlier, in " : "in ",
              function ? abridge_name(function, NAME_ROOM, name) : NULL);
    add_field(&sentence, " at ", file ? basename(file) : NULL);
    add_field(&sentence, ":", file && json_get_number(step, "line") ? line : NULL);
    return sentence;
}
