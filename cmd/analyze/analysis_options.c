/* The options that say where files are, and --values. */
#include "cmd/analyze/analysis.h"
#include "cmd/common/arguments.h"

#include <errno.h>
#include <string.h>

enum { SYSROOT = 0x100, EXECUTABLE, SEARCH, NO_CACHE, DEBUGINFOD_TIMEOUT, VERBOSE, VALUES };
enum { DEFAULT_DEBUGINFOD_SECONDS = 10 };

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
        analysis->verbose = verbose_log_create();
        return analysis->verbose ? 0 : ENOMEM;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

const struct argp analysis_argp = {option_list, parse_option};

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
