#include "cmd/common/arguments.h"
#include "cmd/common/messages.h"
#include "cmd/hook/earlier_urls.h"
#include "cmd/hook/options.h"
#include "cmd/hook/systemd_cores.h"
#include "cmd/hook/watch_loop.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <xxhash.h>

enum { ONCE = 0x600, JOURNAL, CORE_FOLDER, SHOW_CONFIG };

static const struct argp_option option_list[] = {
    {"once", ONCE, NULL, 0, "Report the crashes that are in the journal so far, and exit"},
    {"journal", JOURNAL, "DIR", 0,
     "Read the journal files in DIR, instead of this system's journal"},
    {"core-store", CORE_FOLDER, "DIR", 0,
     "Read cores only from DIR (default: " SYSTEMD_CORE_FOLDER ")"},
    {"show-config", SHOW_CONFIG, NULL, 0, "Check the settings, print them all, and exit"},
    {0},
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    struct watch *self = state->input;

    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = &self->hook;
    else if (key == ONCE)
        self->once = true;
    else if (key == JOURNAL)
        self->folder = value;
    else if (key == CORE_FOLDER)
        self->core_folder = value;
    else if (key == SHOW_CONFIG)
        self->show_config = true;
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp_child children[] = {{&hook_argp}, {0}};

static const struct argp argp = {option_list, parse_option, NULL,
                                 "Follow the journal, and report each crash that systemd-coredump "
                                 "logs. It resumes where its last run stopped.",
                                 children};

/* Two watchers of one journal would count each crash twice. Returns the lock, or -1. It is of the
 * kind that a child does not inherit, so it ends with this process. */
static int lock_journal(const struct watch *self)
{
    struct state_path path = state_path(self->hook.folder, "lock-%016" PRIx64,
                                        (uint64_t)XXH3_64bits(self->name, strlen(self->name)));
    AUTO_CLOSE int lock = open(path.text, O_RDWR | O_CREAT | O_CLOEXEC, 0600);

    if (lock < 0)
        complain("cannot open %s: %m", path.text);
    else if (lockf(lock, F_TLOCK, 0) != 0)
        complain("another 'inquest watch' reads this journal into %s", self->hook.folder);
    else
        return take_fd(&lock);
    return -1;
}

static bool start(struct watch *self, int *journal_lock)
{
    CLEANUP(state_deinit) struct state state = STATE_INIT;
    struct inquest_error error;

    if (!hook_load_state(&self->hook, &state) || (*journal_lock = lock_journal(self)) < 0)
        return false;
    json_object *position = json_get(json_get(state.document, "journals"), self->name);
    return complain_unless(journal_open(&self->journal, self->folder, position, &error), &error);
}

static bool watch(struct watch *self)
{
    AUTO_FREE char *real_folder = self->folder ? realpath(self->folder, NULL) : NULL;
    AUTO_CLOSE int journal_lock = -1;
    sigset_t stops;

    if (self->folder && !real_folder) {
        complain("cannot open the journal %s: %m", self->folder);
        return false;
    }
    self->name = real_folder ? real_folder : "system";
    sigemptyset(&stops);
    sigaddset(&stops, SIGTERM);
    sigaddset(&stops, SIGINT);
    AUTO_CLOSE int stop_signals = self->stop_signals = signalfd(-1, &stops, SFD_CLOEXEC);
    if (stop_signals >= 0)
        sigprocmask(SIG_BLOCK, &stops, NULL);
    return start(self, &journal_lock) && watch_loop_run(self);
}

static bool show_config(struct hook *hook)
{
    /* Once it is named, a file that this user cannot read is an error. */
    if (!hook->config_path && (access(DEFAULT_CONFIG_PATH, F_OK) == 0 || errno != ENOENT))
        hook->config_path = DEFAULT_CONFIG_PATH;
    if (!hook_configure(hook))
        return false;
    config_write(&hook->config, stdout);
    fflush(stdout);
    earlier_urls_complain(hook->folder, hook->config_path, &hook->config);
    return true;
}

int main(int argc, char **argv)
{
    struct watch self = {.core_folder = SYSTEMD_CORE_FOLDER};

    hook_forbid_own_core();
    bool ok =
        parse_arguments(&argp, argc, argv, 0, &self) &&
        (self.show_config ? show_config(&self.hook) : hook_configure(&self.hook) && watch(&self));
    journal_deinit(&self.journal);
    hook_deinit(&self.hook);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
