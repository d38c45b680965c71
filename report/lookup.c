#include "report/lookup.h"

#include "report/frame.h"
#include "report/report.h"
#include "report/variables.h"

#include <errno.h>
#include <string.h>
#include <strings.h>

struct question {
    struct inquest_process *process;
    json_object *results;
    const char *query;
    const struct inquest_global *globals; /* of that name */
    size_t first_result;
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

static void add_global(json_object *result, struct inquest_process *process,
                       const struct inquest_global *global)
{
    if (!global)
        return;
    if (global->is_thread_local)
        json_set_number(result, "tid", inquest_thread(process, global->thread).tid);
    json_set_text(result, "file", global->file);
    if (global->file && global->line)
        json_set_number(result, "line", global->line);
    json_set(result, "variable", variable_write(global->variable));
}

static const struct inquest_global *global_at(const struct question *question, uint64_t address)
{
    for (const struct inquest_global *global = question->globals; global; global = global->next)
        if (global->address == address)
            return global;
    return inquest_global_at(question->process, address);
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
    add_global(result, question->process, global_at(question, address));
}

static void answer_symbol(void *question, const struct inquest_symbol *symbol)
{
    answer_address(question, symbol->address, symbol);
}

/* Thread-local variables and constants have no symbol; others' may not have the name asked for. */
static void answer_other_globals(const struct question *question)
{
    size_t symbols_end = json_count(question->results);

    for (const struct inquest_global *global = question->globals; global; global = global->next) {
        bool is_answered = false;
        for (size_t i = question->first_result; i < symbols_end; i++)
            is_answered |= json_get_address(json_object_array_get_idx(question->results, i),
                                            "address") == global->address;
        if (is_answered)
            continue;
        const struct inquest_module *holder = inquest_module_at(question->process, global->address);
        json_object *result = add_result(question);
        json_set(result, "address", global->address ? json_address(global->address) : NULL);
        json_set_text(result, "module", (holder ?: global->module)->path);
        json_set(result, "offset", holder ? json_address(global->address - holder->start) : NULL);
        json_set_text(result, "symbol", global->name);
        add_global(result, question->process, global);
    }
}

static void answer(struct question *question)
{
    const char *query = question->query;

    if (strncasecmp(query, "0x", 2) != 0) {
        question->globals = inquest_find_globals(question->process, query);
        question->first_result = json_count(question->results);
        inquest_each_symbol(question->process, query, answer_symbol, question);
        answer_other_globals(question);
        if (json_count(question->results) == question->first_result)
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
