#include "cmd/hook/publish.h"

#include "cmd/common/messages.h"
#include "cmd/hook/file_user.h"
#include "cmd/hook/indexes.h"
#include "cmd/hook/store.h"
#include "cmd/hook/storm.h"
#include "cmd/upload/upload.h"
#include "report/render/phrases.h"
#include "report/render/terminal.h"

#include <inttypes.h>

static void print_report(const struct hook *hook, json_object *report)
{
    struct terminal terminal = terminal_for(stdout);
    int64_t repeats = json_get_number(report, "repeats");

    if (hook->json) {
        json_write(stdout, report);
    } else {
        /* The journal and the kernel's log take a line that starts with "<0>" for an emergency, so
         * no text from the core comes first. The kernel refuses a line of 1 KiB. */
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
 * it, and keeps a link in there from making root write elsewhere. */
static bool add_to_own_spool(const struct hook *hook, json_object *report,
                             struct inquest_error *error)
{
    const struct config *config = &hook->config;
    struct state_path spool = state_path(hook->folder, "spool");
    struct upload_options options = {
        config->url,
        spool.text,
        config->spool_mib,
        {config->with_arguments, config->with_values, .set_labels = config->labels},
        .core = hook->upload.core,
        .only_spools = true};

    file_user_set_to_owner(spool.text);
    bool ok = upload_add_to_spool(&options, report, error);
    file_user_reset();
    return ok;
}

/* A report that can never fit is dropped with a message, or it would hold up later crashes. */
static bool needs_no_retry(bool ok, const struct inquest_error *error)
{
    return ok || (error->kind == INQUEST_ERROR_LIMIT && !complain_unless(false, error));
}

/* Each of the two is tried even if the other fails. */
static bool store_and_spool(void *context, json_object *report, struct inquest_error *error)
{
    struct hook *hook = context;
    struct store_section section = {"reports", "json", hook->config.reports_mib};
    size_t size = 0;
    const char *text = json_serialize(report, &size);
    bool ok = needs_no_retry(store_add(hook->folder, &section, report, text, size, error), error);

    if (hook->upload.url || *hook->config.url) {
        bool is_spooled = hook->upload.url ? upload_add_to_spool(&hook->upload, report, error)
                                           : add_to_own_spool(hook, report, error);
        hook->has_lost_uploads |= !is_spooled;
        ok &= needs_no_retry(is_spooled, error);
    }
    hook->has_spooled = true;
    if (ok)
        print_report(hook, report);
    return ok;
}

static void keep_slim_core(const struct hook *hook, const struct examiner_result *result)
{
    struct store_section section = {"cores", "core", hook->config.cores_mib};
    struct inquest_error error;

    if (result->slim.size && section.limit_mib)
        complain_unless(store_add(hook->folder, &section, result->report, result->slim.data,
                                  result->slim.size, &error),
                        &error);
}

static bool store_and_spool_with_core(struct hook *hook, const struct examiner_result *result,
                                      struct inquest_error *error)
{
    hook->upload.core = hook->config.send_cores && result->slim.size ? &result->slim : NULL;
    bool ok = store_and_spool(hook, result->report, error);
    hook->upload.core = NULL;
    return ok;
}

bool publish_or_count(struct hook *hook, struct state *state, struct examiner_result *result)
{
    struct inquest_error error;
    bool counted;

    if (!storm_admit(state, result->report, hook->config.reports_per_hour,
                     hook->config.count_seconds, &counted, &error) ||
        (!counted && !store_and_spool_with_core(hook, result, &error)) ||
        !state_save(state, &error))
        return complain_unless(false, &error);
    if (!counted)
        keep_slim_core(hook, result);
    if (!hook->no_cache)
        hook_indexes_suggest(hook->folder, hook->config.index_mib, result->unindexed);
    return true;
}

bool publish_counts(struct hook *hook, struct state *state, bool all)
{
    struct inquest_error error;

    return complain_unless(storm_publish_counts(state, all, store_and_spool, hook, &error), &error);
}

void publish_flush(struct hook *hook)
{
    if (hook->upload.url && hook->has_spooled)
        upload_flush(&hook->upload);
    hook->has_spooled = false;
}
