#include "report/resymbolize.h"

#include "report/frame.h"
#include "report/report.h"
#include "report/signature.h"

#include <string.h>

enum { MAX_CALLERS = 5 };

struct refresh {
    struct inquest_session *session;
    json_object *report, *thread;
    /* By start, the modules that could gain. Each has the "module" itself; and once its files are
     * found, their "status", the warnings of what is still "lacking", and whether it "needs_core".
     */
    json_object *candidates;
    bool has_changed;
    struct inquest_place *modules; /* the program first */
    size_t module_count;
};

/* One machine frame: the tail calls that it led to; from `start` on, its inlined calls; then the
 * function that holds them. */
struct group {
    size_t first_tail_call, start;
    struct frame holder;
};

static enum inquest_module_status status_of(json_object *module)
{
    enum inquest_module_status status = INQUEST_MODULE_DEBUG_INFO;

    while (status > INQUEST_MODULE_NOT_NEEDED &&
           strcmp(inquest_module_status_name(status), json_get_text_or(module, "status", "")) != 0)
        status--;
    return status;
}

static struct group group_at(json_object *thread, size_t first)
{
    struct group group = {first, first, thread_frame(thread, first)};

    while ((group.holder.inlined || group.holder.tail_call) &&
           group.holder.index + 1 < thread_frame_count(thread)) {
        if (group.holder.tail_call)
            group.start = group.holder.index + 1;
        group.holder = thread_frame(thread, group.holder.index + 1);
    }
    return group;
}

static int64_t richness(const char *function, int64_t line)
{
    return 1 + !!function + !!line;
}

/* Positive if the new names say more than the old. */
static int64_t gain(json_object *thread, const struct group *group,
                    const struct inquest_names *names)
{
    int64_t sum = 0;

    for (size_t i = 0; i < names->count; i++)
        sum += richness(names->locations[i].function, names->locations[i].line);
    for (size_t i = group->start; i <= group->holder.index; i++) {
        struct frame old = thread_frame(thread, i);
        sum -= richness(old.function, old.line);
    }
    return sum;
}

static struct inquest_build_names name_frame(const struct refresh *refresh, struct frame frame,
                                             json_object *module)
{
    struct inquest_place places[1 + MAX_CALLERS] = {frame_place(&frame, module)};
    struct inquest_build_names found = inquest_name_place(refresh->session, places, 1);
    size_t count = 1;

    if (!found.names.is_folded)
        return found;
    for (; count <= MAX_CALLERS; count++) {
        frame = group_at(refresh->thread, frame.index + 1).holder;
        places[count] = frame_place(&frame, frame_module(&frame, refresh->report));
        if (!places[count].path || !frame_has_return_address(&frame))
            break;
    }
    return inquest_name_place(refresh->session, places, count);
}

/* Was its caller found by its unwind tables, as it would be with every file at hand? */
static bool is_walked_by_tables(json_object *thread, const struct frame *frame)
{
    struct frame caller = thread_frame(thread, frame->index + 1);

    if (!caller.exists)
        return strcmp(json_get_text_or(thread, "end", ""), "no-unwind-info") != 0;
    return caller.trust != TRUST_SCAN && caller.trust != TRUST_FRAME_POINTER;
}

/* False if the frame stays as it is. */
static bool add_renamed(struct refresh *refresh, const struct group *group, json_object *frames)
{
    const struct frame *holder = &group->holder;
    json_object *candidate =
                    json_get(refresh->candidates, address_to_hex(frame_module_start(holder)).text),
                *module = json_get(candidate, "module"), *thread = refresh->thread;

    if (!module || !frame_is_in_code(holder))
        return false;
    struct inquest_build_names found = name_frame(refresh, *holder, module);
    enum inquest_module_status before = status_of(module);
    if (found.status == INQUEST_MODULE_MISSING || found.status < before)
        return false;
    json_set_text(candidate, "status", inquest_module_status_name(found.status));
    int64_t gained = gain(thread, group, &found.names);
    if (found.lacking && gained >= 0)
        json_object_object_add(json_get(candidate, "lacking"), found.lacking, NULL);
    if (found.status == before &&
        (gained < 0 || (!gained && (found.lacking || before != INQUEST_MODULE_DEBUG_INFO))))
        return false;
    if (holder->trust != TRUST_SANITIZER)
        json_set_flag(candidate, "needs_core",
                      before <= INQUEST_MODULE_MISMATCH ||
                          (found.status > before && !is_walked_by_tables(thread, holder)));
    for (size_t i = 0; i < found.names.count; i++) {
        size_t depth = found.names.count - 1 - i;
        bool is_new_call = depth > holder->index - group->start;
        struct frame frame = is_new_call ? *holder : thread_frame(thread, holder->index - depth);
        frame.is_new_call = is_new_call;
        /* Of the functions that share this code, the variables may be another's. */
        if (found.names.is_folded &&
            (found.names.same_code_as ||
             strcmp(frame.function ?: "", found.names.locations[i].function ?: "") != 0))
            frame.variables = NULL;
        AUTO_JSON json_object *others =
            frame_set_names(&frame, &found.names.locations[i], found.names.same_code_as);
        json_append(frames, frame_write(&frame));
    }
    return refresh->has_changed = true;
}

struct tail_call_writer {
    const struct frame *holder;
    json_object *frames;
};

static void write_tail_call(void *context, const struct inquest_place *jump,
                            const struct inquest_location *location)
{
    struct tail_call_writer *writer = context;
    struct frame frame = *writer->holder;

    frame.stored = NULL;
    frame_set_names(&frame, location, NULL);
    frame_set_tail_call(&frame, jump->path, jump->offset);
    json_append(writer->frames, frame_write(&frame));
}

/* Frame pointers and the scan can pass over a frame, which would then look like a tail call. */
static bool is_surely_caller(const struct frame *caller, const struct frame *callee)
{
    return frame_is_in_code(caller) && frame_is_in_code(callee) && !callee->signal_trampoline &&
           frame_has_return_address(caller) && caller->trust != TRUST_UNKNOWN &&
           caller->trust < TRUST_FRAME_POINTER && !caller->after_guess;
}

static void keep_frames(json_object *thread, size_t first, size_t end, json_object *frames)
{
    for (size_t i = first; i < end; i++)
        json_append(frames, json_object_get(thread_frame(thread, i).stored));
}

/* Those that the report has already are kept, since this host may have fewer files. */
static void add_tail_calls(struct refresh *refresh, const struct group *group,
                           const struct frame *callee, json_object *frames)
{
    const struct frame *caller = &group->holder;
    size_t count = json_count(frames);

    keep_frames(refresh->thread, group->first_tail_call, group->start, frames);
    if (group->first_tail_call < group->start || !refresh->modules ||
        !is_surely_caller(caller, callee))
        return;
    struct inquest_place places[] = {frame_place(callee, frame_module(callee, refresh->report)),
                                     frame_place(caller, frame_module(caller, refresh->report))};
    if (places[0].path && places[1].path)
        inquest_each_tail_call(refresh->session, places, refresh->modules, refresh->module_count,
                               write_tail_call, &(struct tail_call_writer){caller, frames});
    refresh->has_changed |= json_count(frames) > count;
}

static void refresh_thread(struct refresh *refresh, json_object *thread)
{
    json_object *frames = thread_frame_count(thread) ? json_object_new_array() : NULL;
    struct frame callee = {0};

    refresh->thread = thread;
    for (struct group group = group_at(thread, 0); group.holder.exists;
         group = group_at(thread, group.holder.index + 1)) {
        add_tail_calls(refresh, &group, &callee, frames);
        if (!add_renamed(refresh, &group, frames))
            keep_frames(thread, group.start, group.holder.index + 1, frames);
        callee = group.holder;
    }
    json_set(thread, "frames", frames);
}

/* NULL when out of memory. */
static struct inquest_place *list_modules(json_object *report, size_t *count)
{
    json_object *modules = json_get(report, "modules");
    const char *program = json_get_text_or(json_get(report, "process"), "executable", "");
    struct inquest_place *places = calloc(json_count(modules) + 1, sizeof *places);

    if (!places)
        return NULL;
    places[0].path = "";
    *count = 1;
    JSON_FOR_EACH (module, modules) {
        const char *path = json_get_text_or(module, "path", "");
        places[strcmp(path, program) == 0 ? 0 : (*count)++] =
            (struct inquest_place){path, json_get_text(module, "build_id")};
    }
    return places;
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

/* Replaces the advice to supply the module's file, which does not help a stored report. */
static void warn_core_needed(json_object *report, json_object *module, const char *before_path,
                             const char *after_path)
{
    AUTO_FREE char *message = NULL;

    if (asprintf(&message, "%s%s%s", before_path, json_get_text_or(module, "path", ""),
                 after_path) < 0)
        return;
    drop_warnings(report, "missing-file", module);
    drop_warnings(report, "build-mismatch", module);
    warn_once(report, "core-needed", message, module);
}

static void update_module(json_object *report, json_object *candidate)
{
    json_object *module = json_get(candidate, "module");

    json_set_text(module, "status", json_get_text(candidate, "status"));
    json_set_text(module, "matched_by", "build-id");
    drop_warnings(report, "missing-debug-file", module);
    json_object_object_foreach (json_get(candidate, "lacking"), lack, unused) {
        (void)unused;
        warn_once(report, "missing-debug-file", lack, module);
    }
    if (json_get_flag(candidate, "needs_core"))
        warn_core_needed(
            report, module, "the frames in ",
            " have been named since, but the stacks and the cause were worked out "
            "without its files, and may be wrong or incomplete; analyse the core again");
}

void report_resymbolize(json_object *report, struct inquest_session *session)
{
    AUTO_JSON json_object *candidates = json_object_new_object();
    json_object *modules = json_get(report, "modules"), *threads = json_get(report, "threads");
    struct refresh refresh = {session, report, .candidates = candidates};
    AUTO_FREE struct inquest_place *places = list_modules(report, &refresh.module_count);

    refresh.modules = places;
    JSON_FOR_EACH (module, modules)
        if (could_gain(report, module)) {
            json_object *candidate = json_object_new_object();
            json_set(candidate, "module", json_object_get(module));
            json_set(candidate, "lacking", json_object_new_object());
            json_object_object_add(candidates, json_get_text(module, "start"), candidate);
        } else if (!json_get(module, "build_id") &&
                   (status_of(module) == INQUEST_MODULE_MISSING ||
                    status_of(module) == INQUEST_MODULE_MISMATCH)) {
            warn_core_needed(report, module, "",
                             " has no build-id, so only the core can show which file ran, and a "
                             "stored report cannot gain its names; analyse the core again with "
                             "that file at hand");
        }
    JSON_FOR_EACH (thread, threads)
        refresh_thread(&refresh, thread);
    json_object *stacks = report_recorded_stacks(report);
    JSON_FOR_EACH (stack, stacks)
        refresh_thread(&refresh, stack);
    json_object *goroutines = report_goroutines(report);
    JSON_FOR_EACH (goroutine, goroutines)
        refresh_thread(&refresh, goroutine);
    if (!refresh.has_changed)
        return;
    json_object_object_foreach (candidates, start, candidate) {
        (void)start;
        if (json_get(candidate, "status"))
            update_module(report, candidate);
    }
    report_sign(report);
}

int64_t thread_richness(json_object *thread)
{
    int64_t sum = 0;

    FOR_EACH_FRAME (frame, thread)
        sum += richness(frame.function, frame.line);
    return sum;
}

int64_t report_richness(json_object *report)
{
    json_object *threads = json_get(report, "threads"), *stacks = report_recorded_stacks(report);
    int64_t sum = 0;

    JSON_FOR_EACH (thread, threads)
        sum += thread_richness(thread);
    JSON_FOR_EACH (stack, stacks)
        sum += thread_richness(stack);
    return sum;
}
