#include "cmd/hook/hook.h"

#include "cmd/common/messages.h"
#include "cmd/hook/coreless_report.h"
#include "cmd/hook/crash_context.h"
#include "cmd/hook/store.h"

#include <sys/prctl.h>
#include <sys/resource.h>

void hook_forbid_own_core(void)
{
    /* A limit of exactly 1 is what stops a dump into a pipe. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){1, 1});
    prctl(PR_SET_DUMPABLE, 0);
}

bool hook_configure(struct hook *hook)
{
    struct inquest_error error;
    bool ok = complain_unless(config_read(&hook->config, hook->config_path, &error), &error);

    rules_deinit(&hook->rules);
    return (!*hook->config.rules ||
            complain_unless(rules_read(&hook->rules, hook->config.rules, &error), &error)) &&
           ok;
}

bool hook_load_state(const struct hook *hook, struct state *state)
{
    struct inquest_error error;

    return complain_unless(
        state_load(state, hook->folder, &error) && store_prepare(hook->folder, &error), &error);
}

void hook_start_examination(const struct hook *hook, struct crash *crash,
                            struct examination *examination)
{
    const struct config *config = &hook->config;
    /* The last search folder is the settings', which may be empty. */
    struct examiner examiner = {hook->sysroot,
                                hook->search.items,
                                hook->search.count - !*config->search,
                                config->analysis_seconds,
                                config->analysis_mib,
                                hook->folder,
                                config->cores_mib || config->send_cores,
                                config->values,
                                hook->is_verbose,
                                !hook->no_cache};

    examination_start(examination, &examiner, crash);
}

bool hook_finish_examination(const struct hook *hook, struct examination *examination,
                             struct examiner_result *result)
{
    struct crash *crash = examination->crash;
    bool ok = examination_finish(examination, result);

    if (!result->report)
        result->report = coreless_report_build(crash);
    rules_apply(&hook->rules, result->report);
    crash_context_add(result->report, crash);
    return complain_unless(ok, &crash->no_core);
}

void hook_deinit(struct hook *hook)
{
    free(hook->folder);
    free(hook->search.items);
    rules_deinit(&hook->rules);
}
