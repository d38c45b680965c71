#include "cmd/analysis.h"
#include "cmd/command.h"
#include "cmd/delivery.h"
#include "cmd/output.h"
#include "report/text.h"

struct analyze {
    struct analysis analysis;
    struct delivery_options delivery;
    const char *core, *output;
    bool json;
};

enum { JSON = 0x300, ALL_REGISTERS, UPLOAD };

static const struct argp_option option_list[] = {
    {"json", JSON, NULL, 0, "Write the report as JSON"},
    {"output", 'o', "FILE", 0, "Write it to FILE"},
    {"all-registers", ALL_REGISTERS, NULL, 0,
     "Show every register, floating-point and vector ones too"},
    {"upload", UPLOAD, "URL", 0, "Also send it to a collector"},
    {0},
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    struct analyze *self = state->input;

    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &self->analysis;
        state->child_inputs[1] = &self->delivery;
        break;
    case JSON:
        self->json = true;
        break;
    case 'o':
        self->output = value;
        break;
    case ALL_REGISTERS:
        self->analysis.options.all_registers = true;
        break;
    case UPLOAD:
        delivery_set_url(state, &self->delivery, value);
        break;
    case ARGP_KEY_ARG:
        if (self->core)
            argp_error(state,
                       "it takes one core; a program goes after --executable, and a command first");
        self->core = value;
        break;
    case ARGP_KEY_NO_ARGS:
        argp_error(state, "name a core, or - for standard input");
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static const struct argp_child children[] = {
    {&analysis_argp, 0, "Finding files:", 1}, {&delivery_argp, 0, "Uploading:", 2}, {0}};

static const struct argp argp = {
    option_list,
    parse_option,
    "CORE",
    "Say what happened in a core dump, with the stack of every thread. CORE may be compressed, an "
    "Apport crash file, or - for standard input.",
    children,
};

static bool write_report(const struct analyze *self, json_object *report, enum file_access access)
{
    CLEANUP(output_deinit) struct output output;

    if (!output_open(&output, self->output, access))
        return false;
    struct terminal terminal = terminal_for(output.stream);
    if (self->json)
        json_write(output.stream, report);
    else
        report_write_text(
            &terminal, report,
            &(struct text_options){self->analysis.session, self->analysis.options.all_registers});
    return output_commit(&output);
}

static bool analyze(struct analyze *self)
{
    AUTO_PROCESS struct inquest_process *process = analysis_open(&self->analysis, self->core);
    AUTO_JSON json_object *report = process ? analysis_report(&self->analysis, process) : NULL;

    if (process && !report)
        complain("out of memory");
    if (!report)
        return false;
    bool written = write_report(
        self, report, inquest_info(process)->uid == geteuid() ? FILE_SHARED : FILE_PRIVATE);
    return (!self->delivery.url || deliver(&self->delivery, report)) && written;
}

int analyze_main(int argc, char **argv)
{
    struct analyze self = {0};

    bool ok = argp_parse(&argp, argc, argv, 0, NULL, &self) == 0 &&
              output_spares(self.output, self.core) && analysis_start(&self.analysis) &&
              analyze(&self);
    analysis_deinit(&self.analysis);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
