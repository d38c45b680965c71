#include "report/lookup.h"

#include "report/frame.h"
#include "report/report.h"

#include <errno.h>
#include <string.h>
#include <strings.h>

struct question {
    struct inquest_process *process;
    json_object *results;
    const char *query;
};

static json_object *add_result(const struct question *question)
{
    json_object *result = json_append(question->results, json_object_new_object());

    json_set_text(result, "query", question->query);
    return result;
}

static json_object *build_returns(const struct inquest_result *result)
{
    static const char *const places[] = {[INQUEST_RESULT_NONE] = "nothing",
                                         [INQUEST_RESULT_REGISTERS] = "registers",
                                         [INQUEST_RESULT_MEMORY] = "memory"};
    json_object *returns = places[result->kind] ? json_object_new_object() : NULL;

    json_set_text(returns, "in", places[result->kind]);
    if (result->kind == INQUEST_RESULT_MEMORY)
        json_set_text(returns, "address_passed_in", result->address_passed_in ?: "stack");
    json_set_text(returns, "address_returned_in", result->address_returned_in);
    json_object *parts =
        result->part_count ? json_set(returns, "parts", json_object_new_array()) : NULL;
    for (size_t i = 0; i < result->part_count; i++) {
        json_object *part = json_append(parts, json_object_new_object());
        json_set_text(part, "register", result->parts[i].name);
        json_set_number(part, "offset", result->parts[i].offset);
        json_set_number(part, "size", result->parts[i].size);
    }
    return returns;
}

static void add_function(json_object *result, struct inquest_process *process, uint64_t address)
{
    struct inquest_function function;

    if (!inquest_function_at(process, address, &function))
        return;
    json_set_text(result, "prototype", function.prototype);
    json_set(result, "returns", build_returns(&function.result));
}

static void answer_address(const struct question *question, uint64_t address,
                           const struct inquest_symbol *known)
{
    const struct inquest_module *module = inquest_module_at(question->process, address);
    json_object *result = add_result(question);
    struct inquest_symbol found;

    json_set(result, "address", json_address(address));
    if (!module)
        return json_set_text(result, "error", "no program or library is at this address");
    json_set_text(result, "module", module->path);
    json_set(result, "offset", json_address(address - module->start));
    if (known || inquest_symbol_at(question->process, address, &found)) {
        const struct inquest_symbol *symbol = known ? known : &found;
        json_set_text(result, "symbol", symbol->name);
        json_set(result, "symbol_offset", json_address(address - symbol->address));
    }
    struct inquest_names names = inquest_name_frame(
        question->process, &(struct inquest_frame){.lookup_address = address}, 1);
    json_object *list = json_set(result, "locations", json_object_new_array());
    struct frame location = {0};
    for (size_t i = 0; i < names.count; i++) {
        frame_set_names(&location, &names.locations[i], NULL);
        if (location.file || location.inlined || names.same_code_as)
            json_append(list, frame_write(&location));
    }
    json_set(result, "same_code_as",
             frame_set_names(&location, names.locations, names.same_code_as));
    add_function(result, question->process, address);
}

static void answer_symbol(void *question, const struct inquest_symbol *symbol)
{
    answer_address(question, symbol->address, symbol);
}

static void answer(struct question *question)
{
    const char *query = question->query;

    if (strncasecmp(query, "0x", 2) != 0) {
        if (!inquest_each_symbol(question->process, query, answer_symbol, question))
            json_set_text(add_result(question), "error",
                          !*query || query[strspn(query, "0123456789abcdefABCDEF")]
                              ? "no function or variable has this name"
                              : "no function or variable has this name; an address starts with 0x");
        return;
    }
    char *end;
    errno = 0;
    uint64_t address = strtoull(query, &end, 16);
    if (*end || errno)
        json_set_text(add_result(question), "error", "this is not a hexadecimal address");
    else
        answer_address(question, address, NULL);
}

json_object *lookup_build(struct inquest_process *process, char *const *queries, size_t count)
{
    json_object *answers = json_object_new_object();

    json_set_number(answers, "schema", REPORT_SCHEMA);
    json_object *results = json_set(answers, "results", json_object_new_array());
    for (size_t i = 0; i < count; i++)
        answer(&(struct question){process, results, queries[i]});
    report_set_warnings(answers, process);
    return answers;
}
