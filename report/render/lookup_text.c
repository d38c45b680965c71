#include "report/frame.h"
#include "report/render/text.h"
#include "report/render/text_variables.h"

#include <inttypes.h>
#include <string.h>

static void write_returns(const struct terminal *terminal, json_object *returns)
{
    const char *passed = json_get_text(returns, "address_passed_in"),
               *returned = json_get_text(returns, "address_returned_in");
    json_object *parts = json_get(returns, "parts");

    if (!passed && !parts)
        return;
    terminal_print(terminal, STYLE_PLAIN, "    returns");
    if (passed)
        terminal_print(terminal, STYLE_PLAIN, " in memory, whose address is passed %s %s",
                       strcmp(passed, "stack") == 0 ? "on the" : "in", passed);
    if (returned)
        terminal_print(terminal, STYLE_PLAIN, " and comes back in %s", returned);
    JSON_FOR_EACH (part, parts) {
        int64_t offset = json_get_number(part, "offset");
        if (json_count(parts) > 1)
            terminal_print(terminal, STYLE_PLAIN, "%s bytes %" PRId64 "-%" PRId64,
                           part_index ? "," : "", offset,
                           offset + json_get_number(part, "size") - 1);
        terminal_print(terminal, STYLE_PLAIN, " in %s", json_get_text_or(part, "register", ""));
    }
    terminal_newline(terminal);
}

static void write_variable(const struct terminal *terminal, json_object *result)
{
    AUTO_JSON json_object *variables = json_object_new_array();
    json_object *variable = json_get(result, "variable");
    CLEANUP(table_deinit) struct table shown_objects = {0};

    if (!json_append(variables, json_object_get(variable)))
        return;
    terminal_print(terminal, STYLE_PLAIN, "    %s", json_get_text_or(variable, "type", ""));
    if (json_get(result, "line"))
        terminal_print(terminal, STYLE_PATH, "  %s:%" PRId64, json_get_text_or(result, "file", ""),
                       json_get_number(result, "line"));
    terminal_newline(terminal);
    variables_write_text(terminal, variables, terminal_width(terminal), 0, &shown_objects);
}

static void write_result(const struct terminal *terminal, json_object *result)
{
    json_object *locations = json_get(result, "locations");
    const char *offset = json_get_text_or(result, "symbol_offset", "0x0");

    terminal_print(terminal, STYLE_STRONG, "%s", json_get_text_or(result, "address", "no address"));
    terminal_print(terminal, STYLE_FAINT, "  %s", json_get_text_or(result, "module", ""));
    if (json_get(result, "offset"))
        terminal_print(terminal, STYLE_FAINT, "+%s", json_get_text_or(result, "offset", ""));
    if (json_get(result, "symbol"))
        terminal_print(terminal, STYLE_STRONG, "  %s", json_get_text_or(result, "symbol", ""));
    if (strcmp(offset, "0x0") != 0)
        terminal_print(terminal, STYLE_PLAIN, "+%s", offset);
    if (json_get(result, "tid"))
        terminal_print(terminal, STYLE_PLAIN, " in thread %" PRId64,
                       json_get_number(result, "tid"));
    terminal_newline(terminal);
    JSON_FOR_EACH (stored, locations) {
        struct frame location = frame_read(stored);
        terminal_print(terminal, STYLE_PLAIN, "    %s", location.function ?: "??");
        if (location.file)
            terminal_print(terminal, STYLE_PATH, "  %s:%" PRId64, location.file ?: "",
                           location.line);
        if (location.inlined)
            terminal_print(terminal, STYLE_FAINT, "  (inlined)");
        terminal_newline(terminal);
    }
    JSON_FOR_EACH (other, json_get(result, "same_code_as")) {
        terminal_print_line(terminal, STYLE_CAUTION, "    or %s, which shares this code",
                            json_object_get_string(other));
    }
    if (json_get(result, "prototype"))
        terminal_print_line(terminal, STYLE_PLAIN, "    %s", json_get_text(result, "prototype"));
    write_returns(terminal, json_get(result, "returns"));
    write_variable(terminal, result);
}

void lookup_write_text(const struct terminal *terminal, json_object *answers)
{
    json_object *results = json_get(answers, "results");

    JSON_FOR_EACH (result, results)
        if (!json_get(result, "error"))
            write_result(terminal, result);
}
