#include "report/render/text_variables.h"

#include "lib/base/text.h"
#include "report/render/abridge.h"
#include "report/variables.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <xxhash.h>

enum { MARGIN = 9, INDENT = 2, MAX_NESTING = 8, MAX_BASE_NAME = 40, LINE_ROOM = 4096 };

/* What follows a variable's name. Any more than there is room for is cut. */
struct line {
    size_t size;
    char text[LINE_ROOM];
};

struct writer {
    const struct terminal *terminal;
    size_t width;
    int64_t frame_number;
    struct table *shown_objects;
};

static void put(struct line *line, const char *text)
{
    size_t size = MIN(strlen(text), sizeof line->text - line->size);

    memcpy(line->text + line->size, text, size);
    line->size += size;
}

static void put_character(struct line *line, int character)
{
    if (line->size < sizeof line->text)
        line->text[line->size++] = (char)character;
}

static void put_note(struct line *line, const char *note, bool has_dashes)
{
    put(line, " <");
    for (; *note; note++)
        put_character(line, has_dashes && *note == '-' ? ' ' : *note);
    put_character(line, '>');
}

static void put_quoted(struct line *line, const char *text)
{
    put(line, " \"");
    for (; *text; text++) {
        if (strchr("\"\\\n\t", *text))
            put_character(line, '\\');
        put_character(line, *text == '\n' ? 'n' : *text == '\t' ? 't' : *text);
    }
    put_character(line, '"');
}

static void put_name(struct line *line, const struct inquest_variable *variable)
{
    char buffer[MAX_ABRIDGED_NAME];

    if (variable->is_base) {
        put_note(line, abridge_name(variable->name, MAX_BASE_NAME, buffer), false);
    } else {
        put_character(line, ' ');
        put(line, variable->name);
    }
}

/* All but its members. Like the others here, it starts with a space. */
static void put_own_value(struct line *line, const struct inquest_variable *variable)
{
    if (variable->missing) {
        put_note(line, variable->missing, true);
    } else if (variable->value) {
        put_character(line, ' ');
        put(line, variable->value);
    }
    if (variable->symbol)
        put_note(line, variable->symbol, false);
    if (variable->target_missing)
        put_note(line, variable->target_missing, true);
    if (variable->text)
        put_quoted(line, variable->text);
    if (variable->text && variable->is_truncated)
        put(line, "...");
}

static bool has_braces(const struct variable_fields *variable)
{
    const struct inquest_variable *own = &variable->own;

    return !own->text && (variable->members || own->is_truncated ||
                          (!own->missing && (own->has_length || !own->value)));
}

static void put_rest(struct line *line, const struct inquest_variable *variable)
{
    char count[48];

    put(line, " ...");
    if (variable->has_length &&
        snprintf(count, sizeof count, " %" PRIu64 " in all", variable->length))
        put(line, count);
}

/* Stops once it is past `room`. */
static void put_value(struct line *line, const struct variable_fields *variable, size_t room,
                      int nesting)
{
    put_own_value(line, &variable->own);
    if (!has_braces(variable))
        return;
    put_character(line, ' ');
    size_t start = line->size;
    bool is_cut = variable->own.is_truncated;
    JSON_FOR_EACH (stored, variable->members) {
        if (line->size > room || nesting == MAX_NESTING) {
            is_cut = true;
            break;
        }
        struct variable_fields member = variable_read(stored);
        if (member.own.is_internal)
            continue;
        if (line->size > start)
            put_character(line, ',');
        if (*member.own.name != '[') {
            put_name(line, &member.own);
            put(line, " =");
        }
        put_value(line, &member, room, nesting + 1);
    }
    if (is_cut) {
        put(line, line->size > start ? "," : "");
        put_rest(line, &variable->own);
    }
    /* The brace takes the place of the first member's space. */
    if (line->size > start)
        line->text[start] = '{';
    put(line, line->size > start ? "}" : "{}");
}

/* The line's first `name_size` bytes are the name. */
static void write_line(const struct writer *writer, struct line *line, size_t name_size,
                       int nesting)
{
    size_t strong = nesting ? 0 : name_size;

    for (int column = 1; column < MARGIN + INDENT * nesting; column++)
        putc_unlocked(' ', writer->terminal->out);
    if (strong)
        terminal_write(writer->terminal, STYLE_STRONG, line->text, strong);
    terminal_write(writer->terminal, STYLE_PLAIN, line->text + strong, line->size - strong);
    terminal_newline(writer->terminal);
    line->size = 0;
}

/* The number of the frame in which what a pointer leads to was shown, plus one; or NULL. */
static void *shown_in(const struct writer *writer, const struct inquest_variable *pointer,
                      uint64_t *key)
{
    *key = 0;
    if (!pointer->value || !text_starts_with(pointer->value, "0x"))
        return NULL;
    *key = XXH3_64bits_withSeed(pointer->type, strlen(pointer->type),
                                strtoull(pointer->value, NULL, 16));
    return table_get(writer->shown_objects, *key);
}

static void write_variable(const struct writer *writer, struct variable_fields variable,
                           int nesting);

/* Elements that are plain numbers share lines. */
static void write_members(const struct writer *writer, const struct variable_fields *variable,
                          struct line *line, size_t room, int nesting)
{
    JSON_FOR_EACH (stored, variable->members) {
        struct variable_fields member = variable_read(stored);
        bool is_plain =
            *member.own.name == '[' && member.own.value && !member.members && !member.own.text;
        if (line->size &&
            (!is_plain || line->size + strlen(member.own.value) + strlen("  , ") > room))
            write_line(writer, line, 0, nesting);
        if (!is_plain) {
            write_variable(writer, member, nesting);
            continue;
        }
        put_own_value(line, &member.own);
        put(line, stored_index + 1 < stored_count || variable->own.is_truncated ? "," : "");
    }
    if (variable->own.is_truncated)
        put_rest(line, &variable->own);
    if (line->size)
        write_line(writer, line, 0, nesting);
}

static void write_variable(const struct writer *writer, struct variable_fields variable,
                           int nesting)
{
    size_t room = MIN(writer->width, LINE_ROOM / 2) - MARGIN - INDENT * (size_t)nesting + 1;
    bool may_spread = variable.members && has_braces(&variable) && nesting < MAX_NESTING;
    struct line line;
    uint64_t key = 0;

    if (variable.own.is_internal)
        return;
    line.size = 0;
    put_name(&line, &variable.own);
    size_t name_size = line.size;
    put(&line, " =");
    size_t start = line.size;
    uintptr_t earlier =
        may_spread && !nesting ? (uintptr_t)shown_in(writer, &variable.own, &key) : 0;
    if (!earlier)
        put_value(&line, &variable, room, nesting);
    if (!earlier && (line.size <= room || !may_spread))
        return write_line(writer, &line, name_size, nesting);

    line.size = start;
    put_own_value(&line, &variable.own);
    if (earlier) {
        char note[48];
        snprintf(note, sizeof note, " {as in #%" PRIuPTR "}", earlier - 1);
        put(&line, note);
        return write_line(writer, &line, name_size, nesting);
    }
    if (key) /* NOLINTNEXTLINE(performance-no-int-to-ptr): the table holds a number */
        table_put(writer->shown_objects, key, (void *)((uintptr_t)writer->frame_number + 1));
    write_line(writer, &line, name_size, nesting);
    write_members(writer, &variable, &line, room, nesting + 1);
}

void variables_write_text(const struct terminal *terminal, json_object *variables, size_t width,
                          int64_t frame_number, struct table *shown_objects)
{
    struct writer writer = {terminal, width, frame_number, shown_objects};

    JSON_FOR_EACH (variable, variables)
        write_variable(&writer, variable_read(variable), 0);
}

char *variable_value_text(const struct variable_fields *variable, size_t room)
{
    struct line line;

    line.size = 0;
    put_value(&line, variable, MIN(room, LINE_ROOM / 2), 0);
    return strndup(line.text + 1, line.size ? line.size - 1 : 0);
}
