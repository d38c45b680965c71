#include "cmd/hook/options.h"

#include "cmd/common/state_folder.h"
#include "cmd/hook/hook.h"

#include <string.h>
#include <sys/stat.h>

enum { CONFIG = 0x500, STATE, JSON, SYSROOT, SEARCH, NO_CACHE, VERBOSE, UPLOAD };

static const struct argp_option option_list[] = {
    {"config", CONFIG, "FILE", 0, "Read the settings from FILE (default: " DEFAULT_CONFIG_PATH ")"},
    {"state", STATE, "DIR", 0,
     "Where to keep reports and crash counts (default: " SYSTEM_STATE_FOLDER
     " for root, else ~/.local/state/inquest/hook)"},
    {"json", JSON, NULL, 0, "Print each whole report as a line of JSON, not just its title"},
    {"sysroot", SYSROOT, "DIR", 0,
     "Take the crashed system's files from under DIR, not from this system"},
    {"search", SEARCH, "DIR", 0,
     "Also look for binaries and debug files in this folder. May be repeated"},
    {"no-cache", NO_CACHE, NULL, 0, "Do not use or make indexes of debug files"},
    {"verbose", VERBOSE, NULL, 0,
     "List each place where a binary or debug file was looked for, and the result"},
    {"upload", UPLOAD, "URL", 0,
     "Send each report to URL at once, instead of to the url in the settings"},
    {0},
};

static const char *checked_folder(struct argp_state *state, const char *path)
{
    struct stat status;

    if (stat(path, &status) != 0 || !S_ISDIR(status.st_mode))
        argp_error(state, "%s is not a folder", path);
    return path;
}

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    struct hook *hook = state->input;

    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &hook->upload;
        break;
    case CONFIG:
        hook->config_path = value;
        break;
    case STATE:
        free(hook->folder);
        hook->folder = strdup(value);
        break;
    case JSON:
        hook->json = true;
        break;
    case SYSROOT:
        hook->sysroot = checked_folder(state, value);
        break;
    case SEARCH:
        return ARRAY_PUSH(&hook->search, checked_folder(state, value)) ? 0 : ENOMEM;
    case NO_CACHE:
        hook->no_cache = true;
        break;
    case VERBOSE:
        hook->is_verbose = true;
        break;
    case UPLOAD:
        upload_set_url(state, &hook->upload, value);
        break;
    case ARGP_KEY_END:
        hook->upload.share.set_labels = hook->config.labels;
        if (!hook->folder)
            hook->folder = geteuid() == 0 && !getenv("XDG_STATE_HOME") ? strdup(SYSTEM_STATE_FOLDER)
                                                                       : state_folder("hook");
        if (!hook->folder || !*hook->folder)
            argp_error(state, "name a folder with --state");
        return ARRAY_PUSH(&hook->search, hook->config.search) ? 0 : ENOMEM;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static const struct argp_child children[] = {{&upload_argp, 0, "With --upload:", 3}, {0}};
const struct argp hook_argp = {option_list, parse_option, .children = children};
