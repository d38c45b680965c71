#include "cmd/hook/hook.h"

#include "cmd/common/messages.h"
#include "cmd/hook/coreless_report.h"
#include "cmd/hook/crash_context.h"
#include "cmd/hook/examiner.h"
#include "cmd/hook/store.h"
#include "cmd/hook/storm.h"
#include "lib/base/error.h"
#include "report/render/phrases.h"
#include "report/render/terminal.h"

#include <inttypes.h>
#include <sys/fsuid.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>

void hook_forbid_own_core(void)
{
    /* A limit of exactly 1 is what stops a dump into a pipe. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){1, 1});
    prctl(PR_SET_DUMPABLE, 0);
}

static bool told(bool ok, const struct inquest_error *error)
{
    if (!ok)
        complain("%s", error->message);
    return ok;
}

bool hook_configure(struct hook *hook)
{
    struct inquest_error error;

    return told(config_read(&hook->config, hook->config_path, &error), &error);
}

bool hook_load_state(const struct hook *hook, struct state *state)
{
    struct inquest_error error;

    return told(state_load(state, hook->folder, &error) && store_prepare(hook->folder, &error),
                &error);
}

bool hook_examine(const struct hook *hook, struct crash *crash, struct examination *examination)
{
    const struct config *config = &hook->config;
    /* The last search folder is the settings', which may be empty. */
    struct examiner examiner = {hook->sysroot,
                                hook->search.items,
                                hook->search.count - !*config->search,
                                config->analysis_seconds,
                                config->analysis_mib,
                                hook->folder,
                                config->cores_mib};
    bool ok = crash->core < 0 || examiner_run(&examiner, crash, examination);

    if (!examination->report)
        examination->report = coreless_report_build(crash);
    crash_context_add(examination->report, crash);
    return told(ok, &crash->no_core);
}

static void announce(const struct hook *hook, json_object *report)
{
    struct terminal terminal = terminal_for(stdout);
    int64_t repeats = json_get_number(report, "repeats");

    if (hook->json) {
        json_write(stdout, report);
    } else {
        /* Both logs take a line that starts with "<0>" for an emergency, and the kernel's refuses
         * one of 1 KiB. */
        terminal_print(&terminal, STYLE_PLAIN, "process %" PRId64 " (%.100s): %.600s",
                       json_get_number(json_get(report, "process"), "host_pid"),
                       phrase_program(report),
                       json_get_text_or(json_get(report, "signature"), "title", ""));
        if (repeats)
            terminal_print(&terminal, STYLE_PLAIN, ", and %" PRId64 " more like it", repeats);
        terminal_newline(&terminal);
    }
    fflush(stdout);
}

/* The spool is the uploader's, who is not root. Writing as that user makes the files readable to
 * it, and keeps a link in there from leading root astray. */
static bool add_to_own_spool(const struct hook *hook, json_object *report,
                             struct inquest_error *error)
{
    const struct config *config = &hook->config;
    struct state_path spool = state_path(hook->folder, "spool");
    struct upload_options options = {config->url, spool.text, config->spool_mib,
                                     config->with_arguments, .only_spools = true};
    struct stat status;

    if (stat(spool.text, &status) == 0) {
        setfsgid(status.st_gid);
        setfsuid(status.st_uid);
    }
    bool ok = upload_add_to_spool(&options, report, error);
    setfsuid(geteuid());
    setfsgid(getegid());
    /* A change of identity undoes it. */
    hook_forbid_own_core();
    return ok;
}

/* What can never fit must not hold up the crashes after it. */
static bool is_settled(bool ok, const struct inquest_error *error)
{
    return ok || (error->kind == INQUEST_ERROR_LIMIT && !told(false, error));
}

/* Store and spool each have their chance, whatever the other says. */
static bool publish(void *context, json_object *report, struct inquest_error *error)
{
    struct hook *hook = context;
    struct shelf shelf = {"reports", "json", hook->config.reports_mib};
    size_t size = 0;
    const char *text = json_serialize(report, &size);
    bool ok = is_settled(store_add(hook->folder, &shelf, report, text, size, error), error);

    if (hook->upload.url || *hook->config.url) {
        bool is_safe = hook->upload.url ? upload_add_to_spool(&hook->upload, report, error)
                                        : add_to_own_spool(hook, report, error);
        hook->has_lost_uploads |= !is_safe;
        ok &= is_settled(is_safe, error);
    }
    hook->has_spooled = true;
    if (ok)
        announce(hook, report);
    return ok;
}

static void keep_slim_core(const struct hook *hook, const struct examination *examination)
{
    struct shelf shelf = {"cores", "core", hook->config.cores_mib};
    struct inquest_error error;

    if (examination->slim.size)
        told(store_add(hook->folder, &shelf, examination->report, examination->slim.data,
                       examination->slim.size, &error),
             &error);
}

bool hook_record(struct hook *hook, struct state *state, struct examination *examination)
{
    struct inquest_error error;
    bool counted;

    if (!storm_admit(state, examination->report, hook->config.reports_per_hour,
                     hook->config.count_seconds, &counted, &error) ||
        (!counted && !publish(hook, examination->report, &error)) || !state_save(state, &error))
        return told(false, &error);
    if (!counted)
        keep_slim_core(hook, examination);
    return true;
}

bool hook_release_counts(struct hook *hook, struct state *state, bool all)
{
    struct inquest_error error;

    return told(storm_release(state, all, publish, hook, &error), &error);
}

void hook_upload(struct hook *hook)
{
    if (hook->upload.url && hook->has_spooled)
        upload_flush(&hook->upload);
    hook->has_spooled = false;
}

void hook_deinit(struct hook *hook)
{
    free(hook->folder);
    free(hook->search.items);
}
