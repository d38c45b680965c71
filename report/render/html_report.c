#include "report/labels.h"
#include "report/leaks.h"
#include "report/render/fault_phrases.h"
#include "report/render/html.h"
#include "report/render/html_names.h"
#include "report/render/html_variables.h"
#include "report/render/phrases.h"
#include "report/render/stack_lines.h"
#include "report/runtime_code.h"
#include "report/stacks.h"
#include "report/thread_groups.h"

#include <string.h>

enum { MAX_STACKS = 200 };

#define STUCK_BADGE " <span class=\"badge crashed\">stuck</span>"

static long number_in(json_object *object, const char *key)
{
    return (long)json_get_number(object, key);
}

static void write_signal(FILE *out, const char *label, json_object *signal)
{
    if (!json_get_text(signal, "signal"))
        return;
    markup(out, "<dt>%s<dd>%s", label, json_get_text(signal, "signal"));
    if (json_get_text(signal, "code"))
        markup(out, " (%s)", json_get_text(signal, "code"));
    if (json_get_text(signal, "address"))
        markup(out, " at address <code>%s</code>", json_get_text(signal, "address"));
}

static void write_fault(FILE *out, json_object *fault)
{
    json_object *trail = json_get(fault, "trail");
    const char *before = "<dt>Trail<dd>";

    markup(out, "<dt>Fault<dd>%s", phrase_access(fault).text);
    JSON_FOR_EACH (step, trail) {
        fputs(before, out);
        markup(out, "<code>%s</code>, %s", json_get_text(step, "expression"),
               phrase_step_place(step).text);
        before = "<br>";
    }
}

static void write_verdict(FILE *out, json_object *report)
{
    json_object *crash = json_get(report, "crash"), *process = json_get(report, "process");
    json_object *waits = json_get(crash, "deadlock"), *warnings = json_get(report, "warnings");

    markup(out, "<p>%s\n", json_get_text(crash, "summary"));
    html_write_message(out, json_get_text(crash, "message"), crash);
    markup(out, "<dl class=\"facts\">");
    write_signal(out, "First fault", json_get(crash, "first_fault"));
    if (json_get(crash, "first_fault"))
        markup(out, ", and %s", phrase_ending(crash).text);
    write_signal(out, "Signal", crash);
    if (json_get(crash, "fault"))
        write_fault(out, json_get(crash, "fault"));
    JSON_FOR_EACH (wait, waits)
        markup(out,
               "<dt>Deadlock<dd>Thread %ld waits for mutex <code>%s</code>, held by thread %ld",
               number_in(wait, "tid"),
               json_get_text_or(wait, "variable", json_get_text(wait, "mutex")),
               number_in(wait, "owner"));
    if (json_get_text(report, "test"))
        markup(out, "<dt>Test<dd><code>%s</code>", json_get_text(report, "test"));
    if (json_get_text(report, "expected"))
        markup(out, "<dt>Expected<dd>%s", json_get_text(report, "expected"));
    markup(out, "<dt>Process<dd><code>%s</code>%s on %s", phrase_command(report),
           phrase_command_end(report), json_get_text(process, "arch"));
    if (number_in(process, "pid"))
        markup(out, ", pid %ld", number_in(process, "pid"));
    struct sentence host = phrase_context(report), container = phrase_container(report);
    if (*phrase_time(report).text)
        markup(out, "<dt>Time<dd>%s", phrase_time(report).text);
    if (*host.text)
        markup(out, "<dt>Host<dd>%s", host.text);
    if (*container.text)
        markup(out, "<dt>Container<dd>%s", container.text);
    struct label_text labels;
    labels_format(json_get(report, "labels"), ", ", &labels);
    if (*labels.text)
        markup(out, "<dt>Labels<dd>%s", labels.text);
    markup(out, "<dt>Signature<dd><code>%s</code></dl>\n",
           json_get_text(json_get(report, "signature"), "hash"));
    JSON_FOR_EACH (warning, warnings)
        markup(out, "<p class=\"warning\">%s\n", json_get_text(warning, "message"));
}

static void write_frame(void *out, const struct frame *frame, int64_t number)
{
    const char *module = frame->module, *file = frame->file;

    markup(out, "<tr class=\"%s %s\"><td class=\"number faint\">%ld<td class=\"function\">",
           frame_is_runtime(frame) ? "runtime" : "own", phrase_doubt(frame) ? "doubtful" : "sure",
           (long)number);
    html_write_function(out, frame);
    markup(out, "<td>");
    if (file)
        markup(out, "%s", file);
    if (file && frame->line)
        markup(out, ":%ld", (long)frame->line);
    if (frame->runtime)
        markup(out, "<td class=\"faint module\">%s\n", frame->runtime);
    else if (module)
        markup(out, "<td class=\"faint module\">%s+%s\n", basename(module),
               address_to_hex(frame_code_offset(frame)).text);
    else
        markup(out, "<td class=\"faint module\">%s\n", address_to_hex(frame->pc).text);
    if (!json_count(frame->variables))
        return;
    /* Those of other people's code are many, and seldom wanted. */
    markup(out,
           "<tr class=\"values\"><td><td colspan=\"3\"><details%s><summary>Variables "
           "(%ld)</summary>\n",
           frame_is_runtime(frame) ? "" : " open", (long)json_count(frame->variables));
    html_write_variables(out, frame->variables);
    markup(out, "</details>\n");
}

static void write_note(void *out, const char *text)
{
    markup(out, "<tr><td><td class=\"note\" colspan=\"3\">%s\n", text);
}

static void write_stack(FILE *out, json_object *thread)
{
    markup(out, "<table class=\"stack\">\n");
    stack_write_lines(thread, &(struct stack_writer){out, write_frame, write_note});
    markup(out, "</table>\n");
}

static void write_recorded_stacks(FILE *out, json_object *report)
{
    json_object *stacks = report_recorded_stacks(report);

    JSON_FOR_EACH (stack, stacks) {
        if (stack_index == MAX_STACKS)
            return;
        markup(out, "<h3>%s</h3>\n", json_get_text(stack, "label"));
        write_stack(out, stack);
    }
}

static void write_threads(FILE *out, json_object *report)
{
    AUTO_JSON json_object *groups = report_group_threads(report);
    size_t count = json_count(groups);

    for (size_t i = 0; i < count && i < MAX_STACKS; i++) {
        json_object *group = json_object_array_get_idx(groups, i),
                    *first = json_object_array_get_idx(group, 0);
        if (i == 1)
            markup(out, "<details><summary>Other threads (%ld)</summary>\n",
                   (long)(json_count(json_get(report, "threads")) -
                          json_count(json_object_array_get_idx(groups, 0))));
        markup(out, "<h3>%s", phrase_threads(report, group).text);
        if (json_get_flag(first, "crashed"))
            markup(out, " <span class=\"badge crashed\">crashed</span>");
        if (json_get_flag(first, "stuck"))
            markup(out, STUCK_BADGE);
        if (json_get_flag(first, "holds_gil"))
            markup(out, " <span class=\"badge\">holds the GIL</span>");
        markup(out, "</h3>\n");
        write_stack(out, first);
        if (!i)
            write_recorded_stacks(out, report);
    }
    if (count > MAX_STACKS)
        markup(out, "<p class=\"note\">The JSON report has %ld more stacks.\n",
               (long)(count - MAX_STACKS));
    if (count > 1)
        markup(out, "</details>\n");
}

static void write_goroutines(FILE *out, json_object *report)
{
    json_object *goroutines = report_goroutines(report);
    size_t shown = 0;

    if (!json_count(goroutines))
        return;
    markup(out, report_deadlocked_goroutines(report) || report_stuck_goroutine(report)
                    ? "<details open>"
                    : "<details>");
    markup(out, "<summary>Goroutines</summary>\n");
    JSON_FOR_EACH (goroutine, goroutines) {
        if (goroutine_is_go_runtime(goroutine) || shown++ >= MAX_STACKS)
            continue;
        markup(out, "<h3>%s", phrase_goroutines(goroutine).text);
        if (json_get_flag(goroutine, "stuck"))
            markup(out, STUCK_BADGE);
        markup(out, "</h3>\n");
        write_stack(out, goroutine);
    }
    if (shown > MAX_STACKS)
        markup(out, "<p class=\"note\">The JSON report has %ld more stacks.\n",
               (long)(shown - MAX_STACKS));
    markup(out, "</details>\n");
}

static void write_registers(FILE *out, json_object *thread)
{
    json_object *registers = json_get(thread, "registers");

    if (!json_object_is_type(registers, json_type_object))
        return;
    markup(out, "<details><summary>Registers of thread %ld</summary><div class=\"registers\">\n",
           number_in(thread, "tid"));
    json_object_object_foreach (registers, name, value)
        markup(out, "<div><span>%s</span>%s</div>\n", name, json_object_get_string(value));
    markup(out, "</div></details>\n");
}

static void write_modules(FILE *out, json_object *modules)
{
    markup(out,
           "<details><summary>Modules (%ld)</summary><table "
           "class=\"list modules\"><tr><th>Path<th>Files<th>Build-id<th>Start\n",
           (long)json_count(modules));
    JSON_FOR_EACH (module, modules) {
        json_object *package = json_get(module, "package");
        markup(out,
               "<tr><td>%s <span class=\"faint\">%s "
               "%s</span><td>%s<td><code>%s</code><td><code>%s</code>\n",
               json_get_text(module, "path"), json_get_text(package, "name"),
               json_get_text(package, "version"), json_get_text(module, "status"),
               json_get_text(module, "build_id"), json_get_text(module, "start"));
    }
    markup(out, "</table></details>\n");
}

void html_write_report(FILE *out, json_object *report)
{
    write_verdict(out, report);
    (report_is_of_leaks(report) ? write_recorded_stacks : write_threads)(out, report);
    write_goroutines(out, report);
    write_registers(out, report_first_thread(report));
    write_modules(out, json_get(report, "modules"));
}
