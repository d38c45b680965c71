#include "cmd/collector/names/core_analysis.h"

#include "lib/base/array.h"
#include "lib/base/error.h"
#include "report/frame.h"
#include "report/report.h"
#include "report/richness.h"
#include "report/signature.h"
#include "report/stacks.h"

#include <elf.h>
#include <sys/param.h>

struct opened_core {
    const struct buffer *bytes;
    size_t position;
    struct inquest_reader reader;
    struct inquest_process *process;
};

static ssize_t read_core(void *context, void *buffer, size_t size)
{
    struct opened_core *core = context;

    size = MIN(size, core->bytes->size - core->position);
    memcpy(buffer, core->bytes->data + core->position, size);
    core->position += size;
    return (ssize_t)size;
}

static bool rewind_core(void *core)
{
    ((struct opened_core *)core)->position = 0;
    return true;
}

static bool open_core(struct opened_core *core, struct inquest_session *session,
                      struct inquest_error *error)
{
    core->reader = (struct inquest_reader){core, read_core, rewind_core};
    return (core->process = inquest_open_reader(session, &core->reader, error));
}

static void close_core(struct opened_core *core)
{
    inquest_close(core->process);
}

/* A hook gives its report an id of its own, so the core is matched by its registers instead. */
static bool has_first_thread_of(struct inquest_process *process, json_object *report)
{
    json_object *first = report_first_thread(report), *registers = json_get(first, "registers");

    for (size_t i = 0; i < inquest_info(process)->thread_count; i++) {
        struct inquest_thread thread = inquest_thread(process, i);
        if (thread.tid == json_get_number(first, "tid") &&
            thread.pc == json_get_address(registers, "pc") &&
            thread.sp == json_get_address(registers, "sp"))
            return true;
    }
    return false;
}

bool core_check(json_object *report, const struct buffer *bytes, struct inquest_session *session,
                build_id_string program, struct inquest_error *error)
{
    CLEANUP(close_core) struct opened_core core = {bytes};
    struct inquest_error why;

    /* It is offered to gdb as it is, so it must not be compressed. */
    if (bytes->size < SELFMAG || memcmp(bytes->data, ELFMAG, SELFMAG) != 0)
        return error_set(error, INQUEST_ERROR_DAMAGED, "is no ELF file");
    if (!open_core(&core, session, &why))
        return error_set(error, why.kind, "cannot be read: %s", why.message);
    if (inquest_is_privileged(core.process) ||
        json_get_flag(json_get(report, "process"), "privileged"))
        return error_set(error, INQUEST_ERROR_DAMAGED, "is of a privileged process");
    if (!has_first_thread_of(core.process, report))
        return error_set(error, INQUEST_ERROR_DAMAGED, "is of another crash");

    const char *executable = inquest_info(core.process)->executable;
    const struct inquest_module *module;
    *program = '\0';
    for (size_t i = 0; executable && !*program && (module = inquest_module(core.process, i)); i++)
        if (module->build_id && strcmp(module->path, executable) == 0)
            snprintf(program, sizeof(build_id_string), "%s", module->build_id);
    return true;
}

static json_object *find_by(json_object *list, const char *key, json_object *like)
{
    JSON_FOR_EACH (item, list)
        if (json_object_equal(json_get(item, key), json_get(like, key)))
            return item;
    return NULL;
}

/* These warnings say that a module's code was not at hand, so that walks through it are guesses. */
static bool lacks_code(json_object *warning)
{
    const char *code = json_get_text_or(warning, "code", "");

    return strcmp(code, "missing-file") == 0 || strcmp(code, "build-mismatch") == 0 ||
           strcmp(code, "damaged-file") == 0 || strcmp(code, "core-needed") == 0;
}

static bool lacked_code_of(json_object *report, json_object *warning)
{
    json_object *warnings = json_get(report, "warnings");

    JSON_FOR_EACH (old, warnings)
        if (lacks_code(old) &&
            json_object_equal(json_get(old, "module"), json_get(warning, "module")))
            return true;
    return false;
}

static bool is_no_worse(json_object *again, json_object *report)
{
    json_object *warnings = json_get(again, "warnings");
    bool had_to_guess = false;

    JSON_FOR_EACH (warning, warnings)
        if (lacks_code(warning) && !lacked_code_of(report, warning))
            return false;
    warnings = json_get(report, "warnings");
    JSON_FOR_EACH (warning, warnings)
        had_to_guess |= lacks_code(warning) && !lacked_code_of(again, warning);
    /* A stack that was guessed may have more frames than the true one. */
    return !report_has_values(report) &&
           (had_to_guess || report_richness(again) >= report_richness(report));
}

/* Only the host knew its threads' names, and which frames its rules pass over. */
static void keep_marks(json_object *thread, json_object *old)
{
    json_set_text(thread, "name", json_get_text(old, "name"));
    FOR_EACH_FRAME (marked, old) {
        if (!marked.skipped)
            continue;
        FOR_EACH_FRAME (frame, thread)
            if (frame.pc.value == marked.pc.value &&
                strcmp(frame.function ?: "", marked.function ?: "") == 0)
                thread_skip_frame(thread, frame.index);
    }
}

static void keep_member(json_object *to, json_object *from, const char *key)
{
    json_set(to, key, json_object_get(json_get(from, key)));
}

static void take_analysis(json_object *report, json_object *again)
{
    static const char *const parts[] = {"crash", "threads", "goroutines", "modules", "warnings"};
    json_object *threads = json_get(again, "threads"), *modules = json_get(again, "modules");

    JSON_FOR_EACH (thread, threads)
        keep_marks(thread, find_by(json_get(report, "threads"), "tid", thread));
    JSON_FOR_EACH (module, modules)
        keep_member(module, find_by(json_get(report, "modules"), "start", module), "package");
    for (size_t i = 0; i < LENGTH(parts); i++)
        keep_member(report, again, parts[i]);
    report_sign(report);
}

/* The trail needs only the innermost frames, which may be right though a library is missing. */
static bool take_fault(json_object *crash, json_object *again)
{
    size_t steps = json_count(json_get(json_get(again, "fault"), "trail"));
    json_object *old = json_get(crash, "fault");

    if (!steps || !json_object_equal(json_get(crash, "cause"), json_get(again, "cause")) ||
        steps + json_get_flag(old, "without_memory") <= json_count(json_get(old, "trail")))
        return false;
    keep_member(crash, again, "fault");
    keep_member(crash, again, "summary");
    return true;
}

bool core_analyse_again(json_object *report, const struct buffer *bytes,
                        struct inquest_session *session)
{
    CLEANUP(close_core) struct opened_core core = {bytes};
    struct inquest_error error;
    AUTO_JSON json_object *again =
        open_core(&core, session, &error) ? report_build(core.process) : NULL;

    if (!again)
        return false;
    if (!is_no_worse(again, report))
        return take_fault(json_get(report, "crash"), json_get(again, "crash"));
    take_analysis(report, again);
    return true;
}
