#include "report/resymbolize.h"

#include "report/report.h"
#include "report/signature.h"
#include "report/threads.h"

#include <string.h>

struct refresh {
    struct inquest_session *session;
    json_object *modules;  /* by start, those that could gain */
    json_object *improved; /* by start, the new status of those that have */
};

static enum inquest_module_status status_of(json_object *module)
{
    enum inquest_module_status status = INQUEST_MODULE_DEBUG_INFO;

    while (status > INQUEST_MODULE_MISSING &&
           strcmp(inquest_module_status_name(status), json_get_text_or(module, "status", "")) != 0)
        status--;
    return status;
}

static uint64_t lookup_offset(json_object *frame)
{
    const char *trust = json_get_text_or(frame, "trust", "");
    bool is_exact = strcmp(trust, "context") == 0 || strcmp(trust, "signal-frame") == 0 ||
                    json_get_flag(frame, "signal_trampoline") || json_get_flag(frame, "planted");

    return json_get_address(frame, "offset") - !is_exact;
}

static void copy_member(json_object *to, json_object *from, const char *key)
{
    json_set(to, key, json_object_get(json_get(from, key)));
}

/* False if the frame stays as it is. Without debug information it had no inlined calls to replace.
 */
static bool add_renamed(const struct refresh *refresh, json_object *frames, json_object *frame)
{
    /* Not by path: part of a file can be mapped a second time, and offsets in it are its own. */
    AUTO_JSON json_object *address =
        json_address(json_get_address(frame, "pc") - json_get_address(frame, "offset"));
    const char *path = json_get_text(frame, "module"), *start = json_object_get_string(address);
    json_object *module = path && start ? json_get(refresh->modules, start) : NULL;
    const struct inquest_location *locations;
    size_t count;

    if (!module || json_get_flag(frame, "not_code"))
        return false;
    enum inquest_module_status status =
        inquest_symbolize_build(refresh->session, path, json_get_text_or(module, "build_id", ""),
                                lookup_offset(frame), &locations, &count);
    if (status <= status_of(module))
        return false;
    json_object_object_add(refresh->improved, start,
                           json_object_new_string(inquest_module_status_name(status)));
    for (size_t i = 0; i < count; i++) {
        json_object *entry = json_append(frames, json_object_new_object());
        copy_member(entry, frame, "pc");
        copy_member(entry, frame, "module");
        copy_member(entry, frame, "offset");
        report_set_location(entry, &locations[i]);
        copy_member(entry, frame, "trust");
        copy_member(entry, frame, "signal_trampoline");
        copy_member(entry, frame, "planted");
        copy_member(entry, frame, "after_guess");
    }
    return true;
}

static void refresh_thread(const struct refresh *refresh, json_object *thread)
{
    json_object *old = json_get(thread, "frames"),
                *frames = json_count(old) ? json_object_new_array() : NULL;

    JSON_FOR_EACH (frame, old)
        if (!add_renamed(refresh, frames, frame))
            json_append(frames, json_object_get(frame));
    json_set(thread, "frames", frames);
}

/* The binary was missing, but that no longer costs any name. */
static void drop_warnings_about(json_object *report, const char *build_id)
{
    json_object *warnings = json_get(report, "warnings");

    for (size_t i = json_count(warnings); i-- > 0;)
        if (strstr(json_get_text_or(json_object_array_get_idx(warnings, i), "message", ""),
                   build_id))
            json_object_array_del_idx(warnings, i, 1);
}

void report_resymbolize(json_object *report, struct inquest_session *session)
{
    AUTO_JSON json_object *candidates = json_object_new_object(),
                          *improved = json_object_new_object();
    json_object *modules = json_get(report, "modules"), *threads = json_get(report, "threads");
    struct refresh refresh = {session, candidates, improved};

    if (!candidates || !improved)
        return;
    JSON_FOR_EACH (module, modules)
        if (json_get_text(module, "build_id") && json_get_text(module, "start") &&
            status_of(module) != INQUEST_MODULE_DEBUG_INFO)
            json_object_object_add(candidates, json_get_text(module, "start"),
                                   json_object_get(module));
    JSON_FOR_EACH (thread, threads)
        refresh_thread(&refresh, thread);
    json_object_object_foreach (improved, start, status) {
        json_object *module = json_get(candidates, start);
        json_set(module, "status", json_object_get(status));
        json_set_text(module, "matched_by", "build-id");
        drop_warnings_about(report, json_get_text_or(module, "build_id", ""));
    }
    if (json_object_object_length(improved))
        report_sign(report);
}

int64_t report_richness(json_object *report)
{
    json_object *threads = json_get(report, "threads");
    int64_t richness = 0;

    JSON_FOR_EACH (thread, threads) {
        json_object *frames = json_get(thread, "frames");
        JSON_FOR_EACH (frame, frames)
            richness += 1 + !!json_get(frame, "function") + !!json_get(frame, "line");
    }
    return richness;
}
