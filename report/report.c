#include "report/report.h"

#include "report/fault.h"
#include "report/frame.h"
#include "report/signature.h"
#include "report/threads.h"

#include <string.h>

static json_object *build_process(struct inquest_process *process)
{
    const struct inquest_info *info = inquest_info(process);
    json_object *object = json_object_new_object();

    json_set_text(object, "arch", info->arch);
    json_set_flag(object, "big_endian", info->big_endian);
    if (info->pid)
        json_set_number(object, "pid", info->pid);
    if (info->uid != UINT32_MAX)
        json_set_number(object, "uid", info->uid);
    json_set_flag(object, "privileged", inquest_is_privileged(process));
    json_set_text(object, "name", info->name);
    json_set_text(object, "executable", info->executable);
    json_set_text(object, "command_line", info->command_line);
    return object;
}

static void set_signal(json_object *object, const struct inquest_signal *signal)
{
    char unnamed[16];

    snprintf(unnamed, sizeof unnamed, "SIG%d", signal->number);
    if (signal->number)
        json_set_text(object, "signal", signal->name ? signal->name : unnamed);
    json_set_text(object, "code", signal->code_name);
    if (signal->has_address)
        json_set(object, "address", json_address(signal->address));
}

static json_object *build_deadlock(struct inquest_process *process,
                                   const struct inquest_verdict *verdict)
{
    json_object *waits = verdict->deadlock_count ? json_object_new_array() : NULL;
    struct inquest_symbol symbol;

    for (const struct inquest_wait *wait = verdict->deadlock;
         waits && wait < verdict->deadlock + verdict->deadlock_count; wait++) {
        json_object *object = json_append(waits, json_object_new_object());
        json_set_number(object, "tid", wait->tid);
        json_set(object, "mutex", json_address(wait->mutex));
        if (inquest_symbol_at(process, wait->mutex, &symbol))
            json_set_text(object, "variable", symbol.name);
        json_set_number(object, "owner", wait->owner);
    }
    return waits;
}

static json_object *build_error_origin(const struct inquest_location *origin)
{
    json_object *object = origin ? json_object_new_object() : NULL;

    if (!object)
        return NULL;
    json_set_text(object, "function", origin->function);
    json_set_text(object, "file", origin->file);
    if (origin->line)
        json_set_number(object, "line", origin->line);
    return object;
}

static json_object *build_crash(struct inquest_process *process,
                                const struct inquest_verdict *verdict)
{
    const struct inquest_info *info = inquest_info(process);
    json_object *crash = json_object_new_object();

    set_signal(crash, &info->signal);
    if (info->signal.has_sender && info->signal.sender_pid != info->pid) {
        json_object *sender = json_set(crash, "sender", json_object_new_object());
        if (info->signal.sender_pid)
            json_set_number(sender, "pid", info->signal.sender_pid);
        json_set_number(sender, "uid", info->signal.sender_uid);
    }
    json_set_text(crash, "cause", verdict->cause);
    json_set_text(crash, "summary", verdict->summary);
    json_set(crash, "fault", report_build_fault(verdict->fault));
    json_set_text(crash, "message", verdict->message);
    json_set_text(crash, "detail", verdict->detail);
    json_set_text(crash, "location", verdict->location);
    json_set(crash, "error_origin", build_error_origin(verdict->error_origin));
    json_set_flag(crash, "throw_site_gone", verdict->throw_site_gone);
    if (verdict->first_signal.number)
        set_signal(json_set(crash, "first_fault", json_object_new_object()),
                   &verdict->first_signal);
    if (verdict->handler_depth)
        json_set_number(crash, "handler_depth", verdict->handler_depth);
    if (verdict->thread)
        json_set_number(crash, "ending_thread", inquest_thread(process, 0).tid);
    json_set(crash, "deadlock", build_deadlock(process, verdict));
    json_set(crash, "stacks", report_build_recorded_stacks(process, verdict));
    return crash;
}

/* A package note is JSON from the core. Only its texts are taken. */
static json_object *build_package(const char *note)
{
    static const char *const keys[] = {"type",    "os",           "osVersion", "name",
                                       "version", "architecture", "osCpe",     "debugInfoUrl"};
    AUTO_JSON json_object *parsed = note ? json_tokener_parse(note) : NULL;
    json_object *package =
        json_object_is_type(parsed, json_type_object) ? json_object_new_object() : NULL;

    for (size_t i = 0; package && i < sizeof keys / sizeof *keys; i++)
        json_set_text(package, keys[i], json_get_text(parsed, keys[i]));
    return package;
}

static json_object *build_modules(struct inquest_process *process)
{
    json_object *modules = json_object_new_array();
    const struct inquest_module *module;

    for (size_t i = 0; (module = inquest_module(process, i)); i++) {
        json_object *object = json_append(modules, json_object_new_object());
        json_set_text(object, "path", module->path);
        json_set_text(object, "build_id", module->build_id);
        json_set(object, "start", json_address(module->start));
        json_set(object, "end", json_address(module->end));
        json_set_text(object, "status", inquest_module_status_name(module->status));
        json_set_text(object, "matched_by", module->matched_by);
        json_set_flag(object, "deleted", module->deleted);
        json_set(object, "package", build_package(module->package));
    }
    return modules;
}

json_object *report_add_warning(json_object *report, const char *code, const char *message)
{
    json_object *warnings = json_get(report, "warnings");
    json_object *warning = json_object_is_type(warnings, json_type_array)
                               ? json_append(warnings, json_object_new_object())
                               : NULL;

    json_set_text(warning, "code", code);
    json_set_text(warning, "message", message);
    return warning;
}

void report_set_warnings(json_object *report, struct inquest_process *process)
{
    size_t count;
    const struct inquest_warning *warnings = inquest_warnings(process, &count);

    json_set(report, "warnings", json_object_new_array());
    for (size_t i = 0; i < count; i++) {
        json_object *warning = report_add_warning(report, warnings[i].code, warnings[i].message);
        const struct inquest_module *module = inquest_warning_module(process, i);
        if (module) {
            json_set_text(warning, "module", module->path);
            json_set_text(warning, "build_id", module->build_id);
        }
    }
}

bool report_is_own(json_object *report)
{
    json_object *process = json_get(report, "process");
    return json_get(process, "uid") && json_get_number(process, "uid") == geteuid();
}

bool report_has_values(json_object *report)
{
    json_object *threads = json_get(report, "threads");

    JSON_FOR_EACH (thread, threads)
        if (thread_has_variables(thread))
            return true;
    return false;
}

json_object *report_build(struct inquest_process *process)
{
    const struct inquest_info *info = inquest_info(process);

    inquest_symbolize_stacks(process);
    const struct inquest_verdict *verdict = inquest_verdict(process);
    json_object *threads = verdict ? report_build_threads(process, verdict->thread) : NULL;
    const struct inquest_test *test = threads ? inquest_test(process, verdict->thread) : NULL;
    json_object *report = test ? json_object_new_object() : NULL;

    if (!report) {
        json_object_put(threads);
        return NULL;
    }
    json_set_number(report, "schema", REPORT_SCHEMA);
    json_set_text(report, "id", info->id);
    json_set(report, "process", build_process(process));
    json_set_text(report, "test", test->name);
    json_set_text(report, "expected", info->signal.number ? test->expected : NULL);
    json_set(report, "crash", build_crash(process, verdict));
    /* Its place comes before the threads, though it is made from them. */
    json_set(report, "signature", json_object_new_object());
    json_set(report, "threads", threads);
    json_set(report, "goroutines", report_build_goroutines(process));
    json_set(report, "modules", build_modules(process));
    report_set_warnings(report, process);
    report_sign(report);
    return report;
}
