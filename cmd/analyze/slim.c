#include "cmd/analyze/analysis.h"
#include "cmd/common/arguments.h"
#include "cmd/common/command.h"
#include "cmd/common/messages.h"
#include "cmd/common/output.h"
#include "cmd/common/overwrite.h"
#include "cmd/common/progress.h"

struct slim {
    struct analysis analysis;
    const char *core, *output;
};

enum { VALUES = 0x300 };

static const struct argp_option option_list[] = {
    {"output", 'o', "OUT", 0, "Write the slim core to OUT; - is standard output"},
    {"values", VALUES, "all", OPTION_ARG_OPTIONAL,
     "Also keep the memory that 'analyze --values' reads"},
    {0},
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    struct slim *self = state->input;

    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &self->analysis;
        break;
    case VALUES:
        self->analysis.values = parse_values_scope(state, value);
        break;
    case 'o':
        self->output = parse_path(state, value);
        break;
    case ARGP_KEY_ARG:
        if (self->core)
            argp_error(state, "it takes one core; name the output with -o");
        self->core = value;
        break;
    case ARGP_KEY_END:
        if (!self->core || !self->output)
            argp_error(state, "name a core, and the output with -o");
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static const struct argp_child children[] = {{&analysis_argp, 0, "Finding files:", 1}, {0}};

static const struct argp argp = {
    option_list,
    parse_option,
    "CORE -o OUT",
    "Make a slim core: a small copy that holds only the stacks, and the memory that inquest and "
    "gdb need to show them. Environment variables are removed.",
    children,
};

static bool slim(struct slim *self)
{
    AUTO_PROCESS struct inquest_process *process = analysis_open(&self->analysis, self->core);
    CLEANUP(output_deinit) struct output output = {0};
    struct inquest_error error;

    if (!process)
        return false;
    /* The small core keeps all memory that making the report reads, so it gives the same report. */
    AUTO_JSON json_object *report = analysis_report(&self->analysis, process);
    if (!report) {
        complain("out of memory");
        return false;
    }
    json_object *warnings = json_get(report, "warnings");
    JSON_FOR_EACH (warning, warnings)
        complain("warning: %s", json_get_text_or(warning, "message", ""));
    if (!output_open(&output, self->output, FILE_PRIVATE))
        return false;
    if (isatty(fileno(output.stream))) {
        complain("a core is not for a terminal; redirect it");
        return false;
    }
    if (!inquest_write_slim(process, write_to_stream, output.stream, &error)) {
        complain("%s: %s", self->output, error.message);
        return false;
    }
    return output_commit(&output);
}

static bool check_output(const struct slim *self)
{
    struct planned_output output = {self->output, KIND_SLIM_CORE};

    return output_check_input(output, self->core) && output_is_allowed(output);
}

int slim_main(int argc, char **argv)
{
    struct slim self = {0};

    progress_enable();
    bool ok = parse_arguments(&argp, argc, argv, 0, &self) && check_output(&self) &&
              analysis_start(&self.analysis) && slim(&self);
    analysis_deinit(&self.analysis);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
