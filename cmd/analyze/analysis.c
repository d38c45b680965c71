#include "cmd/analyze/analysis.h"

#include "cmd/analyze/origin/origin.h"
#include "cmd/analyze/unpacker.h"
#include "cmd/common/arguments.h"
#include "cmd/common/messages.h"
#include "cmd/common/progress.h"
#include "cmd/index/index_folder.h"
#include "cmd/isolate/shared_memory.h"
#include "report/groups/old_reports.h"
#include "report/render/terminal.h"
#include "report/report.h"
#include "report/resymbolize.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <xxhash.h>

enum { SYSROOT = 0x100, EXECUTABLE, SEARCH, NO_CACHE, DEBUGINFOD_TIMEOUT, VERBOSE, VALUES };
enum { DEFAULT_DEBUGINFOD_SECONDS = 10, TRACED_SLOTS = 1 << 20, MAX_PROBES = 64 };

static const struct argp_option option_list[] = {
    {"sysroot", SYSROOT, "DIR", 0,
     "Take the crashed system's files from under DIR, not from this system"},
    {"executable", EXECUTABLE, "FILE", 0,
     "Use FILE as the program, if that is not where the core says"},
    {"search", SEARCH, "PATH", 0,
     "Also look for binaries and debug files in this folder, archive, .deb or .rpm. May be "
     "repeated"},
    {"no-cache", NO_CACHE, NULL, 0, "Do not read or write any cache"},
    {"debuginfod-timeout", DEBUGINFOD_TIMEOUT, "SECONDS", 0,
     "How long one report may wait for downloads from $DEBUGINFOD_URLS (default: 10)"},
    {"verbose", VERBOSE, NULL, 0,
     "List each place where a binary or debug file was looked for, and the result"},
    {0},
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    struct analysis *analysis = state->input;

    switch (key) {
    case ARGP_KEY_INIT:
        analysis->debuginfod.seconds = DEFAULT_DEBUGINFOD_SECONDS;
        return 0;
    case SYSROOT:
        analysis->options.sysroot = value;
        return 0;
    case EXECUTABLE:
        analysis->options.executable = value;
        return 0;
    case SEARCH:
        return ARRAY_PUSH(&analysis->search, value) ? 0 : ENOMEM;
    case NO_CACHE:
        analysis->debuginfod.no_cache = true;
        return 0;
    case DEBUGINFOD_TIMEOUT:
        analysis->debuginfod.seconds = parse_seconds(state, value);
        return 0;
    case VERBOSE:
        /* Mapped now, before any worker or guard forks. */
        analysis->traced = shared_allocate(TRACED_SLOTS * sizeof *analysis->traced);
        return analysis->traced ? 0 : ENOMEM;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

const struct argp analysis_argp = {option_list, parse_option};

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

/* True the first time that any of our processes asks, and whenever the set is too full to tell. */
static bool is_new_message(_Atomic uint64_t *traced, const char *message)
{
    uint64_t hash = XXH3_64bits(message, strlen(message)) | 1;

    for (uint64_t i = 0; i < MAX_PROBES; i++) {
        uint64_t held = 0;
        atomic_compare_exchange_strong(&traced[((hash >> 1) + i) % TRACED_SLOTS], &held, hash);
        if (!held || held == hash)
            return !held;
    }
    return true;
}

/* Each line is one write, so that those of several workers do not mix. */
static void on_trace(void *analysis, const char *message)
{
    _Atomic uint64_t *traced = ((struct analysis *)analysis)->traced;
    AUTO_FREE char *line = NULL;
    size_t size = 0;

    if (!traced || !is_new_message(traced, message))
        return;
    struct terminal terminal = {open_memstream(&line, &size)};
    if (!terminal.out)
        return;
    terminal_print(&terminal, STYLE_PLAIN, "inquest: %s", message);
    terminal_newline(&terminal);
    progress_clear();
    if (fclose(terminal.out) == 0)
        fwrite(line, 1, size, stderr);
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

enum values_scope parse_values_scope(struct argp_state *state, const char *which)
{
    if (which && strcmp(which, "all") != 0)
        argp_error(state, "write --values for the crashed thread, or --values=all");
    return which ? VALUES_ALL_THREADS : VALUES_FIRST_THREAD;
}

static error_t parse_values_option(int key, char *value, struct argp_state *state)
{
    if (key != VALUES)
        return ARGP_ERR_UNKNOWN;
    *(enum values_scope *)state->input = parse_values_scope(state, value);
    return 0;
}

const struct argp values_argp = {
    (const struct argp_option[]){
        {"values", VALUES, "all", OPTION_ARG_OPTIONAL,
         "Show the crashed thread's arguments and locals; with =all, every thread's"},
        {0}},
    parse_values_option};

static bool read_index_limit(unsigned *mib)
{
    const char *text = getenv("INQUEST_INDEX_MIB");

    *mib = DEFAULT_INDEX_MIB;
    if (!text || !*text || read_number(text, 0, MAX_INDEX_MIB, mib))
        return true;
    complain("INQUEST_INDEX_MIB must be a whole number from 0 to %d", MAX_INDEX_MIB);
    return false;
}

static void on_unindexed(void *context, const struct inquest_unindexed_file *file)
{
    const struct analysis *analysis = context;

    index_note_meeting(&(struct index_folder){analysis->cache, analysis->index_mib}, file->fd);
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
    if (analysis->traced)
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
