#include "cmd/analyze/analysis.h"
#include "cmd/analyze/process_copy.h"
#include "cmd/common/arguments.h"
#include "cmd/common/command.h"
#include "cmd/common/messages.h"
#include "cmd/common/output.h"
#include "cmd/common/overwrite.h"
#include "cmd/common/peek.h"
#include "cmd/common/progress.h"
#include "cmd/common/rules_option.h"
#include "cmd/upload/options.h"
#include "cmd/upload/upload.h"
#include "report/render/text.h"
#include "report/report.h"

#include <elf.h>

struct analyze {
    struct analysis analysis;
    struct upload_options upload;
    struct output_options output;
    const char *core, *second_operand;
    pid_t pid;
    json_object *reports;
    bool wide, all_frames;
};

enum { ALL_REGISTERS = 0x300, UPLOAD, PID, WIDE, ALL_FRAMES };

static const struct argp_option option_list[] = {
    {"all-registers", ALL_REGISTERS, NULL, 0,
     "Show every register, including floating-point and vector ones"},
    {"pid", PID, "N", 0, "Analyse the running process N, which stops briefly and then carries on"},
    {"upload", UPLOAD, "URL", 0, "Also send the report to this collector or Sentry DSN"},
    {"all-frames", ALL_FRAMES, NULL, 0,
     "Also show the frames of the Python, Go, Java or Node.js runtime"},
    {"wide", WIDE, NULL, 0, "Do not shorten long names and paths"},
    {0},
};

static bool is_program(const char *path)
{
    uint8_t head[sizeof(Elf64_Ehdr)];

    return is_program_header(head, peek_file(path, head, sizeof head));
}

static void refuse_operands(struct argp_state *state, const char *first)
{
    if (access(first, F_OK) != 0)
        argp_error(state,
                   "there is no file '%s'; a command goes first, and 'inquest --help' lists them",
                   first);
    argp_error(state, "it takes one core, and perhaps its program; 'inquest batch' takes many");
}

/* The program may come before the core, as for gdb, or after it. */
static void assign_core_and_program(struct argp_state *state, struct analyze *self)
{
    const char *program = self->second_operand;

    if (is_program(self->core)) {
        program = self->core;
        self->core = self->second_operand;
    } else if (!is_program(program)) {
        refuse_operands(state, self->core);
    }
    if (self->analysis.options.executable)
        argp_error(state, "the program is named twice, once with --executable");
    self->analysis.options.executable = program;
}

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    struct analyze *self = state->input;

    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &self->analysis;
        state->child_inputs[1] = &self->upload;
        state->child_inputs[2] = &self->output;
        state->child_inputs[3] = &self->analysis.rules;
        state->child_inputs[4] = &self->analysis.values;
        break;
    case ALL_REGISTERS:
        self->analysis.options.all_registers = true;
        break;
    case ALL_FRAMES:
        self->all_frames = true;
        break;
    case WIDE:
        self->wide = true;
        break;
    case UPLOAD:
        upload_set_url(state, &self->upload, value);
        break;
    case ARGP_KEY_ARG:
        if (self->core && self->second_operand)
            refuse_operands(state, self->core);
        *(self->core ? &self->second_operand : &self->core) = value;
        break;
    case PID:
        self->pid = (pid_t)parse_number(state, "--pid", value, 1, INT_MAX);
        break;
    case ARGP_KEY_END:
        if (!self->core == !self->pid)
            argp_error(state, "name either a core (- for standard input) or a --pid");
        if (self->core && self->second_operand)
            assign_core_and_program(state, self);
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static const struct argp_child children[] = {{&analysis_argp, 0, "Finding files:", 1},
                                             {&upload_argp, 0, "Uploading:", 2},
                                             {&output_argp},
                                             {&rules_argp},
                                             {&values_argp},
                                             {0}};

static const struct argp argp = {
    option_list,
    parse_option,
    "[PROGRAM] CORE\n--pid N",
    "Say why a program crashed, and show the stack of every thread. CORE is a core dump, which may "
    "be compressed; an Apport crash file; or - for standard input. It may also be an earlier JSON "
    "report, which then gains names from the debug files found now. Give PROGRAM only if it has "
    "moved.",
    children,
};

static void write_report(const struct analyze *self, FILE *out, json_object *report)
{
    struct terminal terminal = terminal_for(out);

    if (self->output.json)
        json_write(out, report);
    else
        report_write_text(
            &terminal, report,
            &(struct text_options){.sources = self->analysis.session,
                                   .all_registers = self->analysis.options.all_registers,
                                   .all_frames = self->all_frames,
                                   .wide = self->wide});
}

static bool write_reports(const struct analyze *self, json_object *reports)
{
    CLEANUP(output_deinit) struct output output;
    enum file_access access = FILE_SHARED;

    JSON_FOR_EACH (report, reports)
        if (!output_standard_stream(self->output.path) &&
            (!report_is_own(report) || report_has_values(report)))
            access = FILE_PRIVATE;
    if (!output_open(&output, self->output.path, access))
        return false;
    JSON_FOR_EACH (report, reports) {
        if (report_index && !self->output.json)
            fputc('\n', output.stream);
        write_report(self, output.stream, report);
    }
    return output_commit(&output);
}

static json_object *list_of_one(json_object *report)
{
    json_object *list = report ? json_object_new_array() : NULL;

    json_append(list, report);
    return list;
}

static json_object *report_on_core(struct analyze *self)
{
    json_object *stored = NULL;
    AUTO_PROCESS struct inquest_process *process =
        analysis_open_any(&self->analysis, self->core, &stored);
    json_object *report = process ? analysis_report(&self->analysis, process) : NULL;

    if (report)
        analysis_add_origin(report, process);
    if (process && !report)
        complain("out of memory");
    if (stored && self->analysis.values)
        complain(
            "warning: --values needs the core; a report has only the values that it was made with");
    JSON_FOR_EACH (each, stored)
        analysis_refresh(&self->analysis, each);
    return process ? list_of_one(report) : stored;
}

static json_object *report_on_live(struct analyze *self)
{
    struct inquest_error error = {.message = "out of memory"};
    struct stopped_threads stopped;
    struct live_copy copy;

    /* The guard forks first, since only the process that attached can detach. */
    analysis_start_guard(&self->analysis);
    AUTO_PROCESS struct inquest_process *process =
        stopped_threads_attach(&stopped, self->pid, &error)
            ? inquest_open_stopped(self->analysis.session, stopped.pid, stopped.threads.items,
                                   stopped.threads.count, false, &error)
            : NULL;
    bool is_copied = process && process_copy(&copy, &self->analysis, process,
                                             stopped.threads.items[0], (struct copy_options){0});
    struct stopped_threads held = {stopped.pid, .missed = stopped.missed};

    stopped_threads_detach(&stopped);
    json_object *report = is_copied ? analysis_live_report(&self->analysis, process, &held) : NULL;
    if (!report)
        complain("process %d: %s", self->pid, error.message);
    return report;
}

static struct planned_output plan_output(const struct analyze *self, enum file_kind json)
{
    return (struct planned_output){output_path(&self->output),
                                   self->output.json ? json : KIND_REPORT_TEXT};
}

static bool analyze(struct analyze *self)
{
    json_object *reports = self->reports =
        self->pid ? list_of_one(report_on_live(self)) : report_on_core(self);

    /* Only now is it known whether the output is one report or several. */
    if (!json_count(reports) ||
        !output_is_allowed(plan_output(self, json_count(reports) > 1 ? KIND_REPORTS : KIND_REPORT)))
        return false;
    bool ok = write_reports(self, reports);
    JSON_FOR_EACH (report, reports)
        ok &= !self->upload.url || upload_report(&self->upload, report);
    return ok;
}

int analyze_main(int argc, char **argv)
{
    /* This is never freed, since that can take a tenth of the time. */
    static struct analyze self;

    progress_enable();
    bool ok = parse_arguments(&argp, argc, argv, 0, &self) &&
              output_check_input(plan_output(&self, KIND_REPORT), self.core) &&
              analysis_start(&self.analysis) && analyze(&self);
    analysis_save(&self.analysis);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
