#include "cmd/upload/sentry_vars.h"

#include "report/clip.h"
#include "report/render/text_variables.h"

#include <string.h>
#include <sys/param.h>

/* Sentry keeps 2,048 bytes of a frame's `vars`, and drops the names that come last in the alphabet.
 * So each variable is one line of text, and they share that room evenly. */
enum { FRAME_ROOM = 1900, LEAST_VALUE_ROOM = 24, MAX_KEY = 100, QUOTING = 6 };

/* Where a name repeats, the innermost variable has it, and the next is "name (2)". */
static void name_uniquely(json_object *vars, const char *name, char *key, size_t size)
{
    int length = (int)clipped_length(name, MAX_KEY);

    snprintf(key, size, "%.*s", length, name);
    for (int i = 2; json_object_object_get_ex(vars, key, NULL); i++)
        snprintf(key, size, "%.*s (%d)", length, name, i);
}

static json_object *value_within(const struct variable_fields *variable, size_t room)
{
    AUTO_FREE char *text = variable_value_text(variable, room);

    if (text && strlen(text) > room)
        memcpy(text + clipped_length(text, room - strlen("...")), "...", sizeof "...");
    return text ? json_text(text) : NULL;
}

/* The room that each value may have, once the shorter ones have taken what they need. */
static size_t value_room(json_object *variables)
{
    size_t room = FRAME_ROOM, count = MIN(json_count(variables), FRAME_ROOM / QUOTING), total;
    size_t lengths[FRAME_ROOM / QUOTING], names = 0;

    for (size_t i = 0; i < count; i++) {
        struct variable_fields variable = variable_read(json_object_array_get_idx(variables, i));
        AUTO_FREE char *text = variable_value_text(&variable, FRAME_ROOM);
        lengths[i] = text ? strlen(text) : 0;
        names += strnlen(variable.own.name, MAX_KEY) + QUOTING;
    }
    for (;; room = room * 7 / 8) {
        total = names;
        for (size_t i = 0; i < count; i++)
            total += MIN(lengths[i], room);
        if (total <= FRAME_ROOM || room <= LEAST_VALUE_ROOM)
            return room;
    }
}

void sentry_add_vars(json_object *vars, json_object *variables)
{
    size_t room = value_room(variables), used = 0;
    char key[MAX_KEY + 16];

    JSON_FOR_EACH (stored, variables) {
        struct variable_fields variable = variable_read(stored);
        AUTO_JSON json_object *value = vars ? value_within(&variable, room) : NULL;
        if (!value)
            return;
        name_uniquely(vars, variable.own.name, key, sizeof key);
        used += strlen(key) + (size_t)json_object_get_string_len(value) + QUOTING;
        if (used > FRAME_ROOM)
            return json_set_number(vars, "[variables left out]",
                                   (int64_t)(stored_count - stored_index));
        json_object_object_add(vars, key, json_object_get(value));
    }
}
