#include "cmd/upload/sentry_event.h"

#include "cmd/upload/provenance.h"
#include "cmd/upload/sentry_stack.h"
#include "cmd/upload/sentry_text.h"
#include "lib/base/text.h"
#include "lib/inquest.h"
#include "report/clip.h"
#include "report/render/phrases.h"
#include "report/runtime_code.h"
#include "report/stacks.h"
#include "report/thread_groups.h"

#include <ctype.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>

enum { MAX_REGISTERS = 80, MAX_WARNINGS = 16, MAX_RECORDED_STACKS = 8 };

struct builder {
    const struct sentry_limits *limits;
    json_object *used_modules; /* a set of their starts */
};

/* Sentry throws away a tag that is empty, or has a line end or one of the `barred` characters. */
static json_object *tag(const char *text, const char *barred)
{
    char plain[SENTRY_MAX_TAG + 1] = "";
    size_t length = clipped_length(text, SENTRY_MAX_TAG);

    for (size_t i = 0; i < length; i++)
        plain[i] = iscntrl((unsigned char)text[i]) || strchr(barred, text[i]) ? '_' : text[i];
    return length ? json_text(plain) : NULL;
}

static void copy_text(json_object *to, const char *key, json_object *from, const char *from_key)
{
    json_set(to, key, sentry_text(json_get_text(from, from_key), SENTRY_MAX_NAME));
}

static json_object *add_object(json_object *parent, const char *key)
{
    return json_set(parent, key, json_object_new_object());
}

static json_object *add_values(json_object *event, const char *key)
{
    return json_set(add_object(event, key), "values", json_object_new_array());
}

static json_object *build_stack(const struct builder *builder, json_object *thread)
{
    return sentry_stack(thread, builder->limits->frames, builder->used_modules);
}

static void add_registers(json_object *stack, json_object *ours)
{
    if (!json_object_is_type(ours, json_type_object))
        return;

    json_object *registers = add_object(stack, "registers");
    json_object_object_foreach (ours, name, value) {
        /* Sentry's are 64 bits wide at most. */
        int length = json_object_get_string_len(value);
        if (registers && length && length <= 18 && strlen(name) < SENTRY_MAX_TAG &&
            json_object_object_length(registers) < MAX_REGISTERS)
            json_object_object_add(registers, name, json_object_get(value));
    }
}

/* Every architecture that inquest reads numbers its signals alike. */
static int signal_number(const char *name)
{
    if (!text_starts_with(name, "SIG"))
        return 0;
    for (int number = 1; number < NSIG; number++)
        if (sigabbrev_np(number) && strcmp(sigabbrev_np(number), name + 3) == 0)
            return number;
    return (int)strtol(name + 3, NULL, 10);
}

static json_object *build_mechanism(json_object *crash)
{
    json_object *mechanism = json_object_new_object();
    int number = signal_number(json_get_text_or(crash, "signal", ""));

    json_set_text(mechanism, "type", "coredump");
    json_set(mechanism, "handled", json_object_new_boolean(false));
    json_set_flag(mechanism, "synthetic", true);
    if (number > 0) {
        json_object *signal = add_object(add_object(mechanism, "meta"), "signal");
        json_set_number(signal, "number", number);
        copy_text(signal, "name", crash, "signal");
        copy_text(signal, "code_name", crash, "code");
    }
    return mechanism;
}

static json_object *build_exception(const struct builder *builder, json_object *crash,
                                    json_object *thread)
{
    json_object *exception = json_object_new_object();
    const char *message = json_get_text_or(crash, "message", "");

    json_set(exception, "type",
             sentry_text(json_get_text_or(crash, "cause", "crash"), SENTRY_MAX_TAG));
    json_set(exception, "value",
             sentry_format(SENTRY_MAX_MESSAGE, "%s%s%s", json_get_text_or(crash, "summary", ""),
                           *message ? "\n" : "", message));
    json_set_number(exception, "thread_id", json_get_number(thread, "tid"));
    json_set(exception, "mechanism", build_mechanism(crash));
    add_registers(json_set(exception, "stacktrace", build_stack(builder, thread)),
                  json_get(thread, "registers"));
    return exception;
}

/* One thread of each distinct stack comes before any repeat. The report's first is the crashed one,
 * whose stack is on the exception. */
static void add_threads(const struct builder *builder, json_object *values, json_object *report)
{
    AUTO_JSON json_object *groups = report_group_threads(report);

    for (size_t turn = 0; turn < builder->limits->threads; turn++)
        JSON_FOR_EACH (group, groups) {
            if (json_count(values) == builder->limits->threads)
                return;
            if (turn >= json_count(group))
                continue;
            json_object *ours = json_object_array_get_idx(group, turn);
            json_object *thread = json_append(values, json_object_new_object());
            json_set_number(thread, "id", json_get_number(ours, "tid"));
            json_set_text(thread, "name", json_get_text(ours, "name"));
            json_set(thread, "crashed", json_object_new_boolean(json_get_flag(ours, "crashed")));
            if (json_count(values) > 1)
                json_set(thread, "stacktrace", build_stack(builder, ours));
        }
}

/* Sentry has no place for other stacks but its list of threads. */
static void add_recorded_stacks(const struct builder *builder, json_object *values,
                                json_object *report)
{
    json_object *stacks = report_recorded_stacks(report);

    JSON_FOR_EACH (stack, stacks) {
        if (stack_index == MAX_RECORDED_STACKS)
            return;
        json_object *thread = json_append(values, json_object_new_object());
        json_set(thread, "id", sentry_format(SENTRY_MAX_TAG, "recorded-%zu", stack_index + 1));
        copy_text(thread, "name", stack, "label");
        json_set(thread, "crashed", json_object_new_boolean(false));
        json_set_text(json_set(thread, "stacktrace", build_stack(builder, stack)),
                      "instruction_addr_adjustment", "all");
    }
}

static void add_goroutines(const struct builder *builder, json_object *values, json_object *report)
{
    json_object *goroutines = report_goroutines(report);
    size_t kept = 0;

    JSON_FOR_EACH (goroutine, goroutines) {
        if (goroutine_is_go_runtime(goroutine) || kept++ >= builder->limits->goroutines)
            continue;
        json_object *thread = json_append(values, json_object_new_object());
        json_set(
            thread, "id",
            sentry_format(SENTRY_MAX_TAG, "goroutine-%" PRId64, json_get_number(goroutine, "id")));
        json_set(thread, "name", sentry_text(phrase_goroutines(goroutine).text, SENTRY_MAX_TAG));
        json_set(thread, "crashed", json_object_new_boolean(false));
        json_set_text(json_set(thread, "stacktrace", build_stack(builder, goroutine)),
                      "instruction_addr_adjustment", "all");
    }
}

/* The first 16 bytes as a GUID, whose first three fields are in the program's byte order. */
static json_object *build_debug_id(const char *build_id, bool big_endian)
{
    char id[33] = "00000000000000000000000000000000";

    memcpy(id, build_id, strnlen(build_id, 32));
    if (big_endian)
        return sentry_format(SENTRY_MAX_TAG, "%.8s-%.4s-%.4s-%.4s-%.12s", id, id + 8, id + 12,
                             id + 16, id + 20);
    return sentry_format(SENTRY_MAX_TAG, "%.2s%.2s%.2s%.2s-%.2s%.2s-%.2s%.2s-%.4s-%.12s", id + 6,
                         id + 4, id + 2, id, id + 10, id + 8, id + 14, id + 12, id + 16, id + 20);
}

static void add_images(const struct builder *builder, json_object *images, json_object *report)
{
    json_object *modules = json_get(report, "modules");
    bool big_endian = json_get_flag(json_get(report, "process"), "big_endian");
    size_t unused = 0;

    JSON_FOR_EACH (module, modules) {
        const char *build_id = json_get_text(module, "build_id");
        uint64_t start = json_get_address(module, "start");
        uint64_t end = json_get_address(module, "end");
        if (!build_id || (!json_object_object_get_ex(builder->used_modules,
                                                     json_get_text_or(module, "start", ""), NULL) &&
                          unused++ >= builder->limits->unused_images))
            continue;
        json_object *image = json_append(images, json_object_new_object());
        json_set_text(image, "type", "elf");
        json_set(image, "image_addr", json_address(start));
        json_set(image, "image_size", json_object_new_uint64(end - start));
        copy_text(image, "code_file", module, "path");
        copy_text(image, "code_id", module, "build_id");
        json_set(image, "debug_id", build_debug_id(build_id, big_endian));
    }
}

static void add_own_labels(json_object *event, json_object *tags, json_object *labels)
{
    if (!json_object_is_type(labels, json_type_object))
        return;
    json_set(event, "environment", tag(json_get_text(labels, "environment"), "/"));
    json_object_object_foreach (labels, key, value) {
        AUTO_JSON json_object *name = tag(key, "/ "), *text = tag(json_get_text(labels, key), "");
        if (value && name && text && !json_get(tags, key) && strcmp(key, "environment") != 0 &&
            strcmp(key, "release") != 0)
            json_object_object_add(tags, json_object_get_string(name), json_object_get(text));
    }
}

static void add_labels(json_object *event, json_object *report)
{
    json_object *tags = add_object(event, "tags"), *sdk = add_object(event, "sdk");
    json_object *crash = json_get(report, "crash");
    const char *version = provenance_version(report);
    AUTO_JSON json_object *release =
        version ? sentry_format(SENTRY_MAX_TAG, "%s@%s", phrase_program(report), version) : NULL;

    json_set_text(sdk, "name", "inquest");
    json_set_text(sdk, "version", INQUEST_VERSION);
    json_set(event, "server_name", tag(provenance_host(report), ""));
    json_set(event, "release", tag(json_object_get_string(release), "/\\"));
    json_set(tags, "program", tag(phrase_program(report), ""));
    json_set(tags, "arch", tag(json_get_text(json_get(report, "process"), "arch"), ""));
    json_set(tags, "signal", tag(json_get_text(crash, "signal"), ""));
    json_set(tags, "cause", tag(json_get_text(crash, "cause"), ""));
    json_set(tags, "test", tag(json_get_text(report, "test"), ""));
    json_set(tags, "time_source",
             tag(json_get(report, "time") ? json_get_text(report, "time_source") : "upload", ""));

    json_object *container = json_get(report, "container");
    json_set(tags, "container", tag(json_get_text(container, "name"), ""));
    json_set(tags, "image", tag(json_get_text(container, "image"), ""));
    json_set(tags, "pod", tag(json_get_text(container, "pod"), ""));
    json_set(tags, "namespace", tag(json_get_text(container, "namespace"), ""));
    add_own_labels(event, tags, json_get(report, "labels"));
}

static void add_extra(json_object *extra, json_object *report, size_t threads_kept)
{
    json_object *process = json_get(report, "process"), *warnings = json_get(report, "warnings");
    size_t left_out = json_count(json_get(report, "threads")) - threads_kept;

    copy_text(extra, "title", json_get(report, "signature"), "title");
    /* Sentry may give an old event the time of its arrival. */
    if (*phrase_time(report).text)
        json_set_text(extra, "crashed_at", phrase_time(report).text);
    copy_text(extra, "executable", process, "executable");
    copy_text(extra, "command_line", process, "command_line");
    copy_text(extra, "fault_address", json_get(report, "crash"), "address");
    if (json_get_number(report, "repeats"))
        json_set_number(extra, "repeats", json_get_number(report, "repeats"));
    if (left_out)
        json_set_number(extra, "threads_left_out", (int64_t)left_out);

    json_object *messages =
        json_count(warnings) ? json_set(extra, "warnings", json_object_new_array()) : NULL;
    JSON_FOR_EACH (warning, warnings)
        if (json_count(messages) < MAX_WARNINGS)
            json_append(messages, sentry_text(json_get_text(warning, "message"), SENTRY_MAX_NAME));
}

json_object *sentry_event(json_object *report, int64_t time, const struct sentry_limits *limits)
{
    AUTO_JSON json_object *used_modules = json_object_new_object();
    json_object *event = used_modules ? json_object_new_object() : NULL;
    json_object *ours = json_get(report, "threads");
    struct builder builder = {limits, used_modules};

    if (!event)
        return NULL;
    copy_text(event, "event_id", report, "id");
    json_set_number(event, "timestamp", time);
    json_set_text(event, "platform", "native");
    json_set_text(event, "level", "fatal");
    json_append(json_set(event, "fingerprint", json_object_new_array()),
                sentry_text(json_get_text(json_get(report, "signature"), "hash"), SENTRY_MAX_TAG));
    add_labels(event, report);
    json_append(add_values(event, "exception"),
                build_exception(&builder, json_get(report, "crash"),
                                json_count(ours) ? json_object_array_get_idx(ours, 0) : NULL));

    json_object *threads = add_values(event, "threads");
    add_threads(&builder, threads, report);
    size_t threads_kept = json_count(threads);
    add_recorded_stacks(&builder, threads, report);
    add_goroutines(&builder, threads, report);
    add_images(&builder,
               json_set(add_object(event, "debug_meta"), "images", json_object_new_array()),
               report);
    add_extra(add_object(event, "extra"), report, threads_kept);
    return event;
}
