#include "report/lookup.h"
#include "cmd/analyze/analysis.h"
#include "cmd/common/arguments.h"
#include "cmd/common/command.h"
#include "cmd/common/messages.h"
#include "cmd/common/output.h"
#include "cmd/common/overwrite.h"
#include "cmd/common/progress.h"
#include "report/render/text.h"

struct lookup {
    struct analysis analysis;
    struct output_options output;
    char **operands; /* the core, then what to look up */
    int operand_count;
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    struct lookup *self = state->input;

    (void)value;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &self->analysis;
        state->child_inputs[1] = &self->output;
        break;
    case ARGP_KEY_ARGS:
        self->operands = state->argv + state->next;
        self->operand_count = state->argc - state->next;
        break;
    case ARGP_KEY_END:
        if (self->operand_count < 2)
            argp_error(state, "name a core, then at least one address or name");
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static const struct argp_child children[] = {
    {&analysis_argp, 0, "Finding files:", 1}, {&output_argp}, {0}};

static const struct argp argp = {
    NULL,
    parse_option,
    "CORE 0xADDRESS|NAME...",
    "Look up addresses and names in a core. An address gives its module, offset, function and "
    "line. A function's name gives its address, and a global variable's name its address and "
    "value.",
    children,
};

static bool lookup(struct lookup *self)
{
    AUTO_PROCESS struct inquest_process *process =
        analysis_open(&self->analysis, self->operands[0]);
    CLEANUP(output_deinit) struct output output = {0};

    if (!process)
        return false;
    AUTO_JSON json_object *answers =
        lookup_build(process, self->operands + 1, (size_t)self->operand_count - 1);
    json_object *results = json_get(answers, "results"), *warnings = json_get(answers, "warnings");
    enum file_access access = FILE_SHARED;
    JSON_FOR_EACH (result, results)
        access = json_get(result, "variable") ? FILE_PRIVATE : access;
    if (!output_open(&output, self->output.path, access))
        return false;
    struct terminal terminal = terminal_for(output.stream);
    if (self->output.json)
        json_write(output.stream, answers);
    else
        lookup_write_text(&terminal, answers);

    bool ok = output_commit(&output);
    if (!self->output.json)
        JSON_FOR_EACH (warning, warnings)
            complain("warning: %s", json_get_text_or(warning, "message", ""));
    JSON_FOR_EACH (result, results)
        if (json_get(result, "error")) {
            complain("%s: %s", json_get_text_or(result, "query", ""),
                     json_get_text_or(result, "error", ""));
            ok = false;
        }
    return ok;
}

static bool check_output(const struct lookup *self)
{
    struct planned_output output = {output_path(&self->output), KIND_LOOKUP};

    return output_check_input(output, self->operands[0]) && output_is_allowed(output);
}

int lookup_main(int argc, char **argv)
{
    /* This is never freed, since that can take a tenth of the time. */
    static struct lookup self;

    progress_enable();
    bool ok = parse_arguments(&argp, argc, argv, 0, &self) && check_output(&self) &&
              analysis_start(&self.analysis) && lookup(&self);
    analysis_save(&self.analysis);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
