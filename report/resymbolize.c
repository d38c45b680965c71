#include "report/resymbolize.h"

#include "report/place.h"
#include "report/report.h"
#include "report/signature.h"
#include "report/threads.h"

#include <string.h>

enum { MAX_CALLERS = 5 };

struct refresh {
    struct inquest_session *session;
    json_object *report;
    /* By start, the modules that could gain. Each has the "module" itself; and once its files are
     * found, their "status", the warnings of what is still "lacking", and whether it "needs_core".
     */
    json_object *candidates;
    bool has_changed;
};

/* One machine frame: its inlined calls, then the function that holds them. */
struct group {
    json_object *frames;
    size_t start, end;
};

static enum inquest_module_status status_of(json_object *module)
{
    enum inquest_module_status status = INQUEST_MODULE_DEBUG_INFO;

    while (status > INQUEST_MODULE_MISSING &&
           strcmp(inquest_module_status_name(status), json_get_text_or(module, "status", "")) != 0)
        status--;
    return status;
}

static json_object *frame_at(json_object *frames, size_t index)
{
    return index < json_count(frames) ? json_object_array_get_idx(frames, index) : NULL;
}

static struct group group_at(json_object *frames, size_t start)
{
    size_t last = start;

    while (json_get_flag(frame_at(frames, last), "inlined") && last + 1 < json_count(frames))
        last++;
    return (struct group){frames, start, last + 1};
}

static json_object *holder_of(struct group group)
{
    return frame_at(group.frames, group.end - 1);
}

static int64_t frame_richness(json_object *frame)
{
    return 1 + !!json_get(frame, "function") + !!json_get(frame, "line");
}

/* Positive if the new names say more than the old. */
static int64_t gain(struct group group, const struct inquest_names *names)
{
    int64_t sum = 0;

    for (size_t i = 0; i < names->count; i++)
        sum += 1 + !!names->locations[i].function + !!names->locations[i].line;
    for (size_t i = group.start; i < group.end; i++)
        sum -= frame_richness(frame_at(group.frames, i));
    return sum;
}

static struct inquest_build_names name_group(const struct refresh *refresh, struct group group,
                                             json_object *module)
{
    struct inquest_place places[1 + MAX_CALLERS] = {frame_place(holder_of(group), module)};
    struct inquest_build_names found = inquest_name_place(refresh->session, places, 1);
    size_t count = 1;

    if (!found.names.is_folded)
        return found;
    for (; count <= MAX_CALLERS; count++) {
        group = group_at(group.frames, group.end);
        json_object *caller = holder_of(group);
        places[count] = frame_place(caller, frame_module(refresh->report, caller));
        if (!places[count].path || !frame_is_at_call(caller))
            break;
    }
    return inquest_name_place(refresh->session, places, count);
}

static bool is_part_of_name(const char *key)
{
    static const char *const keys[] = {"function", "file", "line", "inlined", "same_code_as"};

    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
        if (strcmp(key, keys[i]) == 0)
            return true;
    return false;
}

/* Every other member is kept, known or not. An inlined call that is new takes only the simple ones
 * from the frame that holds it, since a list or an object there would describe that function. */
static json_object *renamed(json_object *old, bool is_new_call, const struct inquest_names *names,
                            size_t index)
{
    json_object *entry = json_object_new_object();
    bool is_named = false;

    json_object_object_foreach (old, key, value) {
        /* The names go where a report from the core has them. */
        if (!is_named && strcmp(key, "trust") == 0) {
            report_set_location(entry, &names->locations[index]);
            report_set_rivals(entry, names);
            is_named = true;
        }
        bool is_simple = !json_object_is_type(value, json_type_array) &&
                         !json_object_is_type(value, json_type_object);
        if (!is_part_of_name(key) && (is_simple || !is_new_call))
            json_object_object_add(entry, key, json_object_get(value));
    }
    return entry;
}

/* Was its caller found by its unwind tables, as it would be with every file at hand? */
static bool is_walked_by_tables(json_object *thread, struct group group)
{
    json_object *caller = frame_at(group.frames, group.end);
    const char *trust = json_get_text_or(caller, "trust", "cfi");

    if (!caller)
        return strcmp(json_get_text_or(thread, "end", ""), "no-unwind-info") != 0;
    return strcmp(trust, "scan") != 0 && strcmp(trust, "frame-pointer") != 0;
}

/* False if the frame stays as it is. */
static bool add_renamed(struct refresh *refresh, json_object *thread, struct group group,
                        json_object *frames)
{
    json_object *holder = holder_of(group);
    json_object *candidate = json_get(refresh->candidates, frame_module_start(holder).text),
                *module = json_get(candidate, "module");

    if (!module || !json_get_text(holder, "module") || !json_get(holder, "trust") ||
        json_get_flag(holder, "not_code"))
        return false;
    struct inquest_build_names found = name_group(refresh, group, module);
    enum inquest_module_status before = status_of(module);
    if (found.status == INQUEST_MODULE_MISSING || found.status < before)
        return false;
    json_set_text(candidate, "status", inquest_module_status_name(found.status));
    int64_t gained = gain(group, &found.names);
    if (found.lacking && gained >= 0)
        json_object_object_add(json_get(candidate, "lacking"), found.lacking, NULL);
    if (found.status == before &&
        (gained < 0 || (!gained && (found.lacking || before != INQUEST_MODULE_DEBUG_INFO))))
        return false;
    json_set_flag(candidate, "needs_core",
                  before <= INQUEST_MODULE_MISMATCH ||
                      (found.status > before && !is_walked_by_tables(thread, group)));
    for (size_t i = 0; i < found.names.count; i++) {
        size_t from_end = found.names.count - i;
        bool is_new_call = from_end > group.end - group.start;
        json_append(frames,
                    renamed(is_new_call ? holder : frame_at(group.frames, group.end - from_end),
                            is_new_call, &found.names, i));
    }
    return refresh->has_changed = true;
}

static void refresh_thread(struct refresh *refresh, json_object *thread)
{
    json_object *old = json_get(thread, "frames"),
                *frames = json_count(old) ? json_object_new_array() : NULL;

    for (struct group group = group_at(old, 0); group.start < json_count(old);
         group = group_at(old, group.end))
        if (!add_renamed(refresh, thread, group, frames))
            for (size_t i = group.start; i < group.end; i++)
                json_append(frames, json_object_get(frame_at(old, i)));
    json_set(thread, "frames", frames);
}

/* The first release did not say which module a warning is about. */
static bool is_warning(json_object *warning, const char *code, json_object *module,
                       bool or_unattributed)
{
    return strcmp(json_get_text_or(warning, "code", ""), code) == 0 &&
           (json_get(warning, "module")
                ? json_object_equal(json_get(warning, "module"), json_get(module, "path")) &&
                      json_object_equal(json_get(warning, "build_id"), json_get(module, "build_id"))
                : or_unattributed);
}

static bool could_gain(json_object *report, json_object *module)
{
    json_object *warnings = json_get(report, "warnings");

    if (!json_get_text(module, "build_id") || !json_get_text(module, "start"))
        return false;
    JSON_FOR_EACH (warning, warnings)
        if (is_warning(warning, "missing-debug-file", module, true))
            return true;
    return status_of(module) != INQUEST_MODULE_DEBUG_INFO;
}

static void drop_warnings(json_object *report, const char *code, json_object *module)
{
    json_object *warnings = json_get(report, "warnings");

    for (size_t i = json_count(warnings); i-- > 0;)
        if (is_warning(json_object_array_get_idx(warnings, i), code, module, false))
            json_object_array_del_idx(warnings, i, 1);
}

static void warn_once(json_object *report, const char *code, const char *message,
                      json_object *module)
{
    json_object *warnings = json_get(report, "warnings");

    JSON_FOR_EACH (warning, warnings)
        if (strcmp(json_get_text_or(warning, "message", ""), message) == 0)
            return;
    json_object *warning = report_add_warning(report, code, message);
    json_set_text(warning, "module", json_get_text(module, "path"));
    json_set_text(warning, "build_id", json_get_text(module, "build_id"));
}

static void update_module(json_object *report, json_object *candidate)
{
    json_object *module = json_get(candidate, "module");
    AUTO_FREE char *message = NULL;

    json_set_text(module, "status", json_get_text(candidate, "status"));
    json_set_text(module, "matched_by", "build-id");
    drop_warnings(report, "missing-debug-file", module);
    json_object_object_foreach (json_get(candidate, "lacking"), lack, unused) {
        (void)unused;
        warn_once(report, "missing-debug-file", lack, module);
    }
    if (!json_get_flag(candidate, "needs_core") ||
        asprintf(&message,
                 "the frames in %s have been named since, but the stacks and the cause were worked "
                 "out without "
                 "its files, and may be wrong or incomplete; analyse the core again",
                 json_get_text_or(module, "path", "")) < 0)
        return;
    drop_warnings(report, "missing-file", module);
    drop_warnings(report, "build-mismatch", module);
    warn_once(report, "core-needed", message, module);
}

void report_resymbolize(json_object *report, struct inquest_session *session)
{
    AUTO_JSON json_object *candidates = json_object_new_object();
    json_object *modules = json_get(report, "modules"), *threads = json_get(report, "threads");
    struct refresh refresh = {session, report, candidates};

    JSON_FOR_EACH (module, modules)
        if (could_gain(report, module)) {
            json_object *candidate = json_object_new_object();
            json_set(candidate, "module", json_object_get(module));
            json_set(candidate, "lacking", json_object_new_object());
            json_object_object_add(candidates, json_get_text(module, "start"), candidate);
        }
    JSON_FOR_EACH (thread, threads)
        refresh_thread(&refresh, thread);
    if (!refresh.has_changed)
        return;
    json_object_object_foreach (candidates, start, candidate) {
        (void)start;
        if (json_get(candidate, "status"))
            update_module(report, candidate);
    }
    report_sign(report);
}

int64_t report_richness(json_object *report)
{
    json_object *threads = json_get(report, "threads");
    int64_t richness = 0;

    JSON_FOR_EACH (thread, threads) {
        json_object *frames = json_get(thread, "frames");
        JSON_FOR_EACH (frame, frames)
            richness += frame_richness(frame);
    }
    return richness;
}
