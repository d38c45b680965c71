#include "report/render/text.h"
#include "report/leaks.h"

#include "report/labels.h"
#include "report/render/fault_phrases.h"
#include "report/render/text_stack.h"
#include "report/runtime_code.h"
#include "report/stacks.h"
#include "report/thread_groups.h"

#include <inttypes.h>
#include <string.h>

enum { REGISTERS_WIDTH = 100, TAB_WIDTH = 4, MIN_STEPS_LEFT_OUT = 3 };

static void write_signal(const struct terminal *terminal, json_object *signal)
{
    if (json_get_text(signal, "code"))
        terminal_print(terminal, STYLE_PLAIN, " (%s)", json_get_text(signal, "code"));
    if (json_get_text(signal, "address"))
        terminal_print(terminal, STYLE_PLAIN, " at address %s", json_get_text(signal, "address"));
}

static void write_verdict(const struct terminal *terminal, json_object *crash)
{
    json_object *first = json_get(crash, "first_fault"), *waits = json_get(crash, "deadlock");

    terminal_print_line(terminal, STYLE_PLAIN, "%s", json_get_text_or(crash, "summary", ""));
    for (const char *line = json_get_text_or(crash, "message", ""); *line; line += *line == '\n') {
        int length = (int)strcspn(line, "\n"), tabs = (int)strspn(line, "\t");
        terminal_print_line(terminal, STYLE_CAUTION, "  | %*s%.*s", tabs * TAB_WIDTH, "",
                            length - tabs, line + tabs);
        line += length;
    }
    if (first) {
        bool was_sent = strcmp(json_get_text_or(crash, "cause", ""), "external-signal") == 0;
        terminal_print(terminal, STYLE_PLAIN, "%s %s", was_sent ? "It handled that" : "That raised",
                       json_get_text_or(first, "signal", "a signal"));
        write_signal(terminal, first);
        terminal_print_line(terminal, STYLE_PLAIN, ", and %s.", phrase_ending(crash).text);
    }
    JSON_FOR_EACH (wait, waits) {
        terminal_print_line(terminal, STYLE_CAUTION,
                            "Deadlock: thread %" PRId64
                            " waits for mutex %s, held by thread %" PRId64 ".",
                            json_get_number(wait, "tid"),
                            json_get_text_or(wait, "variable", json_get_text_or(wait, "mutex", "")),
                            json_get_number(wait, "owner"));
    }
}

static const char *step_expression(json_object *trail, size_t index)
{
    return json_get_text_or(json_object_array_get_idx(trail, index), "expression", "");
}

/* How many steps from this one on only pass the value along under the same name. The first and the
 * last of such a run do not count. */
static size_t count_passing_steps(json_object *trail, size_t index)
{
    size_t end = index;

    while (index && end < json_count(trail) &&
           strcmp(step_expression(trail, end), step_expression(trail, index - 1)) == 0)
        end++;
    return end > index ? end - index - 1 : 0;
}

static void write_fault(const struct terminal *terminal, json_object *fault)
{
    json_object *trail = json_get(fault, "trail");

    terminal_print(terminal, STYLE_FAINT, "  Fault      ");
    terminal_print_line(terminal, STYLE_PLAIN, "%s", phrase_access(fault).text);
    for (size_t i = 0; i < json_count(trail); i++) {
        size_t passing = count_passing_steps(trail, i);
        if (passing >= MIN_STEPS_LEFT_OUT) {
            terminal_print_line(terminal, STYLE_FAINT, "  %-11s...  %zu more steps of that name",
                                "", passing);
            i += passing;
        }
        terminal_print(terminal, STYLE_FAINT, "  %-11s", i ? "" : "Trail");
        terminal_print(terminal, STYLE_STRONG, "%s", step_expression(trail, i));
        terminal_print_line(terminal, STYLE_PLAIN, ", %s",
                            phrase_step_place(json_object_array_get_idx(trail, i)).text);
    }
}

/* Nothing, if the text is NULL or empty. */
static void write_field(const struct terminal *terminal, const char *label, const char *text)
{
    if (!text || !*text)
        return;
    terminal_print(terminal, STYLE_FAINT, "  %-11s", label);
    terminal_print_line(terminal, STYLE_PLAIN, "%s", text);
}

static void write_heading(const struct terminal *terminal, json_object *report)
{
    json_object *process = json_get(report, "process"), *crash = json_get(report, "crash"),
                *signature = json_get(report, "signature");
    const char *name = phrase_program(report), *signal = json_get_text(crash, "signal");
    bool is_healthy = strcmp(json_get_text_or(crash, "cause", ""), "none") == 0;
    struct sentence host = phrase_context(report), container = phrase_container(report);
    size_t thread_count = json_count(json_get(report, "threads"));

    terminal_print_line(terminal, is_healthy ? STYLE_STRONG : STYLE_ALARM, "%s: %s", name,
                        json_get_text_or(signature, "title", ""));
    write_verdict(terminal, crash);
    terminal_newline(terminal);

    write_field(terminal, "Test", json_get_text(report, "test"));
    write_field(terminal, "Expected", json_get_text(report, "expected"));
    if (signal) {
        terminal_print(terminal, STYLE_FAINT, "  Signal     ");
        terminal_print(terminal, STYLE_PLAIN, "%s", signal);
        write_signal(terminal, crash);
        terminal_newline(terminal);
    }
    if (json_get(crash, "fault"))
        write_fault(terminal, json_get(crash, "fault"));
    terminal_print(terminal, STYLE_FAINT, "  Process    ");
    terminal_print(terminal, STYLE_PLAIN, "%s%s (", phrase_command(report),
                   phrase_command_end(report));
    if (json_get_number(process, "pid"))
        terminal_print(terminal, STYLE_PLAIN, "pid %" PRId64 ", ", json_get_number(process, "pid"));
    terminal_print_line(terminal, STYLE_PLAIN, "%s, %zu thread%s)",
                        json_get_text_or(process, "arch", "?"), thread_count,
                        thread_count == 1 ? "" : "s");
    struct label_text labels;
    labels_format(json_get(report, "labels"), ", ", &labels);
    write_field(terminal, "Labels", labels.text);
    write_field(terminal, "Time", phrase_time(report).text);
    write_field(terminal, "Host", host.text);
    write_field(terminal, "Container", container.text);
    terminal_print(terminal, STYLE_FAINT, "  Signature  ");
    terminal_print_line(terminal, STYLE_PLAIN, "%s", json_get_text_or(signature, "hash", ""));
}

static void write_registers(const struct terminal *terminal, json_object *thread)
{
    json_object *registers = json_get(thread, "registers");
    int column = 0;

    if (!json_object_is_type(registers, json_type_object))
        return;
    terminal_print(terminal, STYLE_STRONG, "  Registers of thread %" PRId64,
                   json_get_number(thread, "tid"));
    json_object_object_foreach (registers, name, value) {
        const char *text =
            json_object_is_type(value, json_type_string) ? json_object_get_string(value) : "";
        if (!column || column + 12 + (int)strlen(text) > REGISTERS_WIDTH) {
            terminal_newline(terminal);
            column = 0;
        }
        column += terminal_print(terminal, STYLE_FAINT, "  %9s ", name);
        column += terminal_print(terminal, STYLE_PLAIN, "%-18s", text);
    }
    terminal_newline(terminal);
}

/* Returns whether frames were hidden. */
static bool write_group(const struct terminal *terminal, json_object *report, json_object *group,
                        const struct text_options *options, struct excerpts *excerpts)
{
    json_object *first = json_object_array_get_idx(group, 0);

    if (first != report_first_thread(report) && !options->all_frames && !options->all_registers &&
        !json_get_flag(first, "holds_gil") && !thread_has_variables(first) &&
        thread_is_runtimes_own(first))
        return true;
    terminal_newline(terminal);
    terminal_print(terminal, STYLE_STRONG, "%s", phrase_threads(report, group).text);
    if (json_get_flag(first, "crashed"))
        terminal_print(terminal, STYLE_ALARM, " (crashed)");
    if (json_get_flag(first, "stuck"))
        terminal_print(terminal, STYLE_ALARM, " (stuck)");
    if (json_get_flag(first, "holds_gil"))
        terminal_print(terminal, STYLE_PLAIN, " (holds the GIL)");
    terminal_newline(terminal);
    bool has_hidden = stack_write_text(terminal, report, first, options, excerpts);
    if (options->all_registers)
        JSON_FOR_EACH (thread, group)
            write_registers(terminal, thread);
    return has_hidden;
}

static void write_error_origin(const struct terminal *terminal, json_object *origin,
                               struct excerpts *excerpts)
{
    struct frame frame = {.function = json_get_text(origin, "function"),
                          .file = json_get_text(origin, "file"),
                          .line = json_get_number(origin, "line"),
                          .runtime = "javascript"};

    terminal_newline(terminal);
    terminal_print_line(terminal, STYLE_STRONG, "The error was created %s",
                        phrase_step_place(origin).text);
    excerpt_write(excerpts, &frame, MAX_LINES_ABOVE, MAX_LINES_BELOW);
}

static void write_recorded_stacks(const struct terminal *terminal, json_object *report,
                                  const struct text_options *options, struct excerpts *excerpts)
{
    json_object *stacks = report_recorded_stacks(report);

    JSON_FOR_EACH (stack, stacks) {
        terminal_newline(terminal);
        terminal_print_line(terminal, STYLE_STRONG, "%s", json_get_text_or(stack, "label", ""));
        stack_write_text(terminal, report, stack, options, excerpts);
    }
}

/* Returns whether any goroutines or frames were hidden. */
static bool write_goroutines(const struct terminal *terminal, json_object *report,
                             const struct text_options *options, struct excerpts *excerpts)
{
    json_object *goroutines = report_goroutines(report);
    bool has_hidden = false;

    JSON_FOR_EACH (goroutine, goroutines) {
        if (!options->all_frames && goroutine_is_go_runtime(goroutine)) {
            has_hidden = true;
            continue;
        }
        terminal_newline(terminal);
        terminal_print(terminal, STYLE_STRONG, "%s", phrase_goroutines(goroutine).text);
        if (json_get_flag(goroutine, "stuck"))
            terminal_print(terminal, STYLE_ALARM, " (stuck)");
        terminal_newline(terminal);
        has_hidden |= stack_write_text(terminal, report, goroutine, options, excerpts);
    }
    return has_hidden;
}

void report_write_text(const struct terminal *terminal, json_object *report,
                       const struct text_options *options)
{
    AUTO_JSON json_object *groups = report_group_threads(report);
    json_object *warnings = json_get(report, "warnings"),
                *origin = json_get(json_get(report, "crash"), "error_origin");
    const char *without_debug_info = phrase_module_without(report, LACK_DEBUG_INFO);
    bool has_hidden = false, goroutines_first = report_stuck_goroutine(report);
    struct excerpts excerpts = {terminal, options->sources, report};

    write_heading(terminal, report);
    if (origin)
        write_error_origin(terminal, origin, &excerpts);
    if (goroutines_first)
        has_hidden = write_goroutines(terminal, report, options, &excerpts);
    JSON_FOR_EACH (group, groups) {
        /* What the threads did when leaks were looked for has no bearing on those. */
        if (((!group_index && !goroutines_first) || !options->first_thread_only) &&
            (options->all_frames || !report_is_of_leaks(report)))
            has_hidden |= write_group(terminal, report, group, options, &excerpts);
        if (!group_index)
            write_recorded_stacks(terminal, report, options, &excerpts);
    }
    if (!goroutines_first && (!options->first_thread_only || report_deadlocked_goroutines(report)))
        has_hidden |= write_goroutines(terminal, report, options, &excerpts);
    if (json_count(warnings) || without_debug_info || has_hidden || excerpts.has_unproven)
        terminal_newline(terminal);
    JSON_FOR_EACH (warning, warnings) {
        terminal_print(terminal, STYLE_CAUTION, "warning: ");
        terminal_print_line(terminal, STYLE_PLAIN, "%s", json_get_text_or(warning, "message", ""));
    }
    if (excerpts.has_unproven) {
        terminal_print(terminal, STYLE_FAINT, "note: ");
        terminal_print_line(terminal, STYLE_PLAIN,
                            "source lines are from the file as it is now, which may differ from "
                            "what was compiled");
    }
    if (has_hidden) {
        terminal_print(terminal, STYLE_FAINT, "note: ");
        terminal_print_line(
            terminal, STYLE_PLAIN,
            "the runtime's own frames and threads are left out; the JSON has them, and "
            "analyze --all-frames shows them");
    }
    if (without_debug_info) {
        terminal_print(terminal, STYLE_FAINT, "note: ");
        terminal_print_line(
            terminal, STYLE_PLAIN,
            "%s has no debug information; build it with -g, or supply its debug file "
            "through --search",
            without_debug_info);
    }
}
