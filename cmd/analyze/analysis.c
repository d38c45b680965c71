#include "cmd/analyze/analysis.h"

#include "cmd/analyze/origin/origin.h"
#include "cmd/analyze/unpacker.h"
#include "cmd/common/arguments.h"
#include "cmd/common/messages.h"
#include "cmd/common/progress.h"
#include "cmd/index/index_folder.h"
#include "lib/files/root.h"
#include "report/groups/old_reports.h"
#include "report/report.h"
#include "report/resymbolize.h"

#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>

static int on_fetch(void *analysis, enum inquest_artifact artifact, const char *build_id)
{
    return debuginfod_fetch(&((struct analysis *)analysis)->debuginfod, artifact, build_id);
}

static bool on_allow_file(void *analysis, const char *path)
{
    return guard_allows(((struct analysis *)analysis)->guard, path);
}

static void on_parsing_file(void *analysis, const char *path)
{
    guard_blame(((struct analysis *)analysis)->guard, path);
}

static bool on_reading_values(void *analysis, const char *module)
{
    return guard_allows_values(((struct analysis *)analysis)->guard, module);
}

static void on_trace(void *analysis, const char *message)
{
    verbose_log_print(((struct analysis *)analysis)->verbose, message);
}

static void note_progress(const struct analysis *analysis, const char *label, uint64_t done,
                          uint64_t total)
{
    if (analysis->heartbeat)
        ++*analysis->heartbeat;
    progress_show(label, PROGRESS_BYTES, done, total);
}

static void on_progress(void *analysis, uint64_t done, uint64_t total)
{
    note_progress(analysis, "Reading the core", done, total);
}

static void on_inflation(void *analysis, uint64_t done, uint64_t total)
{
    note_progress(analysis, "Inflating a debug file", done, total);
}

/* Under sudo the environment can lead into another user's home, who could not remove what root left
 * there. */
static bool is_in_another_users_folder(const char *path)
{
    char folder[PATH_MAX];
    struct stat status = {0};

    memccpy(folder, path, '\0', sizeof folder);
    for (char *slash; stat(folder, &status) != 0 && (slash = strrchr(folder, '/'));)
        *slash = '\0';
    return status.st_uid != geteuid() && status.st_uid != 0;
}

static const char *cache_folder(char path[PATH_MAX])
{
    const char *base = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    int length = 0;

    if (base && *base == '/')
        length = snprintf(path, PATH_MAX, "%s/inquest", base);
    else if (home && *home == '/')
        length = snprintf(path, PATH_MAX, "%s/.cache/inquest", home);
    return length > 0 && length < PATH_MAX && !is_in_another_users_folder(path) ? path : NULL;
}

static bool read_index_limit(unsigned *mib)
{
    const char *text = getenv("INQUEST_INDEX_MIB");

    *mib = DEFAULT_INDEX_MIB;
    if (!text || !*text || read_number(text, 0, MAX_INDEX_MIB, mib))
        return true;
    complain("INQUEST_INDEX_MIB must be a whole number from 0 to %d", MAX_INDEX_MIB);
    return false;
}

/* A live program is read from a nameless copy, which will never be met again. Its original will. */
static void on_unindexed(void *context, const struct inquest_unindexed_file *file)
{
    const struct analysis *analysis = context;
    struct stat status;
    bool is_nameless = fstat(file->fd, &status) == 0 && !status.st_nlink;
    AUTO_CLOSE int original = is_nameless ? root_open(&HOST_ROOT, file->path) : -1;

    index_note_meeting(&(struct index_folder){analysis->cache, analysis->index_mib},
                       is_nameless ? original : file->fd);
}

void analysis_save(struct analysis *analysis)
{
    inquest_session_save(analysis->session);
    if (analysis->session && analysis->options.cache && analysis->index_mib)
        inquest_session_visit_unindexed(analysis->session, on_unindexed, analysis);
}

bool analysis_start(struct analysis *analysis)
{
    struct inquest_options *options = &analysis->options;
    struct rlimit files;

    /* Each debug file in use stays open. */
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
    options->cache = analysis->debuginfod.no_cache ? NULL : cache_folder(analysis->cache);
    options->context = analysis;
    options->fetch = debuginfod_has_servers() ? on_fetch : NULL;
    options->allow_file = on_allow_file;
    options->parsing_file = on_parsing_file;
    options->progress = on_progress;
    if (!read_index_limit(&analysis->index_mib) || !unpack_search_archives(analysis))
        return false;
    if (!(analysis->guard = guard_create()) || !ARRAY_PUSH(&analysis->search, NULL)) {
        complain("out of memory");
        return false;
    }
    options->search = analysis->search.items;
    return analysis_restart_session(analysis);
}

bool analysis_restart_session(struct analysis *analysis)
{
    struct inquest_error error = {.message = "out of memory"};

    analysis_save(analysis);
    inquest_session_destroy(analysis->session);
    analysis->session = inquest_session_create(&analysis->options, &error);
    if (!analysis->session || !binary_store_offer(&analysis->searched, 0, 0, analysis->session)) {
        complain("%s", error.message);
        return false;
    }
    inquest_session_guard_values(analysis->session, on_reading_values);
    inquest_session_watch_inflation(analysis->session, on_inflation);
    if (analysis->verbose)
        inquest_session_trace_files(analysis->session, on_trace);
    if (analysis->values)
        inquest_session_expect_values(analysis->session);
    return true;
}

void analysis_start_guard(struct analysis *analysis)
{
    guard_allows(analysis->guard, "");
}

void analysis_stop(struct analysis *analysis)
{
    analysis_save(analysis);
    inquest_session_destroy(analysis->session);
    guard_destroy(analysis->guard);
    analysis->session = NULL;
    analysis->guard = NULL;
}

void analysis_deinit(struct analysis *analysis)
{
    analysis_stop(analysis);
    free(analysis->search.items);
    binary_store_deinit(&analysis->searched);
    rules_deinit(&analysis->rules);
}

static void end_report(struct analysis *analysis, json_object *report)
{
    rules_apply(&analysis->rules, report);
    rules_mark_expected(&analysis->rules, report);
    if (analysis->debuginfod.timed_out)
        report_add_warning(report, "debuginfod-timeout",
                           "debuginfod ran out of time, so some files were not fetched; allow more "
                           "with --debuginfod-timeout");
    else if (analysis->debuginfod.was_refused)
        report_add_warning(
            report, "debuginfod-timeout",
            "there was no time to wait for debuginfod, so some files were not fetched");
    debuginfod_reset(&analysis->debuginfod);
}

json_object *analysis_report(struct analysis *analysis, struct inquest_process *process)
{
    json_object *report = report_build(process);

    report_add_variables(report, process, analysis->values);
    end_report(analysis, report);
    return report;
}

json_object *analysis_live_report(struct analysis *analysis, struct inquest_process *process,
                                  const struct stopped_threads *held)
{
    json_object *report = analysis_report(analysis, process);
    json_object *described = json_get(report, "process");

    origin_add_this_host(report);
    if (json_get_number(described, "pid") != held->pid)
        json_set_number(described, "host_pid", held->pid);
    if (held->missed)
        report_add_warning(
            report, "threads-missed",
            "some threads were in a wait that cannot be interrupted, and are left out");
    return report;
}

void analysis_refresh(struct analysis *analysis, json_object *report)
{
    report_update_signature(report);
    report_resymbolize(report, analysis->session);
    end_report(analysis, report);
}
