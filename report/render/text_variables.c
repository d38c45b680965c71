#include "report/render/text_variables.h"

#include "report/render/abridge.h"

#include <inttypes.h>
#include <string.h>

enum { MARGIN = 9, INDENT = 2, MAX_NESTING = 8, MAX_BASE_NAME = 40 };

/* With no terminal, this only counts. */
struct line {
    const struct terminal *terminal;
    size_t column, width;
};

static void put(struct line *line, enum style style, const char *before, const char *text,
                const char *after)
{
    line->column += line->terminal ? (size_t)terminal_print(line->terminal, style, "%s%s%s", before,
                                                            text, after)
                                   : strlen(before) + strlen(text) + strlen(after);
}

static void put_reason(struct line *line, const char *before, const char *reason)
{
    char words[32];

    snprintf(words, sizeof words, "%s", reason);
    for (char *dash = words; (dash = strchr(dash, '-'));)
        *dash = ' ';
    put(line, STYLE_FAINT, before, words, ">");
}

static void put_quoted(struct line *line, const char *gap, const char *text, bool is_truncated)
{
    char piece[256];

    put(line, STYLE_PLAIN, gap, "\"", "");
    while (*text) {
        size_t length = 0;
        /* A piece never ends inside a character. */
        for (; *text &&
               (length < sizeof piece - 8 || ((*text & 0xc0) == 0x80 && length < sizeof piece - 2));
             text++) {
            if (strchr("\"\\\n\t", *text))
                piece[length++] = '\\';
            piece[length++] = (char)(*text == '\n' ? 'n' : *text == '\t' ? 't' : *text);
        }
        piece[length] = '\0';
        put(line, STYLE_PLAIN, "", piece, "");
    }
    put(line, STYLE_PLAIN, "", "\"", is_truncated ? "..." : "");
}

static bool is_element(json_object *variable)
{
    return *json_get_text_or(variable, "name", "") == '[';
}

static void put_name(struct line *line, json_object *variable, enum style style)
{
    const char *name = json_get_text_or(variable, "name", "?");
    char buffer[MAX_ABRIDGED_NAME];

    if (json_get_flag(variable, "base"))
        put(line, STYLE_FAINT, "<", abridge_name(name, MAX_BASE_NAME, buffer), ">");
    else
        put(line, style, "", name, "");
    put(line, STYLE_FAINT, "", " =", "");
}

/* All but its members. Returns what should go before those, or NULL if it has none to show. */
static const char *put_own_value(struct line *line, json_object *variable, const char *gap)
{
    const char *value = json_get_text(variable, "value"), *text = json_get_text(variable, "text"),
               *missing = json_get_text(variable, "missing"),
               *symbol = json_get_text(variable, "symbol"),
               *target_missing = json_get_text(variable, "target_missing");
    bool is_truncated = json_get_flag(variable, "truncated");

    if (missing)
        put_reason(line, *gap ? " <" : "<", missing);
    else if (value)
        put(line, STYLE_PLAIN, gap, value, "");
    gap = missing || value ? " " : gap;
    if (symbol)
        put(line, STYLE_PLAIN, " <", symbol, ">");
    if (target_missing)
        put_reason(line, " <", target_missing);
    if (text)
        put_quoted(line, gap, text, is_truncated);
    bool has_members =
        json_get(variable, "members") || json_get(variable, "length") || is_truncated;
    return !text && (has_members || !(missing || value)) ? gap : NULL;
}

static void put_rest(struct line *line, json_object *variable, const char *gap)
{
    char count[48] = "";

    if (json_get(variable, "length"))
        snprintf(count, sizeof count, " %" PRId64 " in all", json_get_number(variable, "length"));
    put(line, STYLE_FAINT, gap, "...", count);
}

/* Members past the line's width are left out. */
static void put_value(struct line *line, json_object *variable, const char *gap, int nesting)
{
    json_object *members = json_get(variable, "members");
    bool is_cut = json_get_flag(variable, "truncated");

    if (!(gap = put_own_value(line, variable, gap)))
        return;
    put(line, STYLE_PLAIN, gap, "{", "");
    gap = "";
    JSON_FOR_EACH (member, members) {
        if (json_get_flag(member, "internal"))
            continue;
        if (line->column > line->width || nesting == MAX_NESTING) {
            is_cut = true;
            continue;
        }
        put(line, STYLE_PLAIN, gap, "", "");
        if (!is_element(member))
            put_name(line, member, STYLE_PLAIN);
        put_value(line, member, is_element(member) ? "" : " ", nesting + 1);
        gap = ", ";
    }
    if (is_cut)
        put_rest(line, variable, gap);
    put(line, STYLE_PLAIN, "", "}", "");
}

static void start_line(struct line *line, size_t margin)
{
    line->column = (size_t)terminal_print(line->terminal, STYLE_PLAIN, "%*s", (int)margin, "");
}

static void write_variable(const struct terminal *terminal, json_object *variable, size_t width,
                           int nesting)
{
    size_t margin = MARGIN + INDENT * (size_t)nesting;
    json_object *members = json_get(variable, "members");
    struct line line = {terminal, .width = width};

    start_line(&line, margin);
    put_name(&line, variable, nesting ? STYLE_PLAIN : STYLE_STRONG);
    struct line trial = {NULL, line.column, width};
    put_value(&trial, variable, " ", nesting);
    if (trial.column <= width || nesting == MAX_NESTING || !json_count(members) ||
        json_get(variable, "text")) {
        put_value(&line, variable, " ", nesting);
        return terminal_newline(terminal);
    }
    put_own_value(&line, variable, " ");
    terminal_newline(terminal);
    JSON_FOR_EACH (member, members)
        if (!json_get_flag(member, "internal"))
            write_variable(terminal, member, width, nesting + 1);
    if (json_get_flag(variable, "truncated")) {
        start_line(&line, margin + INDENT);
        put_rest(&line, variable, "");
        terminal_newline(terminal);
    }
}

void variables_write_text(const struct terminal *terminal, json_object *variables, size_t width)
{
    JSON_FOR_EACH (variable, variables)
        write_variable(terminal, variable, width, 0);
}
