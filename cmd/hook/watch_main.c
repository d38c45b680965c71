#include "cmd/common/arguments.h"
#include "cmd/common/messages.h"
#include "cmd/hook/crash_from_journal.h"
#include "cmd/hook/examiner.h"
#include "cmd/hook/hook.h"
#include "cmd/hook/options.h"
#include "cmd/hook/storm.h"
#include "cmd/hook/systemd_cores.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <malloc.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <xxhash.h>

struct watch {
    struct hook hook;
    bool once, show_config;
    const char *folder, *core_folder;
    const char *name; /* of the journal, in the state */
    struct journal journal;
    int stop_signals;
    int count_due; /* seconds until the next count is to be published, or -1 */
};

enum { ONCE = 0x600, JOURNAL, CORE_FOLDER, SHOW_CONFIG };

static const struct argp_option option_list[] = {
    {"once", ONCE, NULL, 0, "Catch up with the journal, and exit"},
    {"journal", JOURNAL, "DIR", 0, "Read the journal files in DIR, not this system's"},
    {"core-store", CORE_FOLDER, "DIR", 0,
     "The only folder that cores are read from (" SYSTEMD_CORE_FOLDER ")"},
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

static const struct argp argp = {
    option_list, parse_option, NULL,
    "Report each crash that systemd-coredump logs, going on from where the last run stopped.",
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

/* On failure the position is not saved, so the next run starts with this entry. */
static bool process_entry(struct watch *self)
{
    CLEANUP(crash_deinit) struct crash crash = CRASH_INIT;
    CLEANUP(examiner_result_deinit) struct examiner_result result = {0};
    CLEANUP(state_deinit) struct state state = STATE_INIT;
    struct inquest_error error;

    /* A change to the settings needs no restart. */
    if (!hook_configure(&self->hook))
        return false;
    bool is_crash = crash_from_journal(&self->journal, self->core_folder, &crash, &error);
    if (!is_crash)
        complain("a journal entry was passed over: %s", error.message);
    if ((is_crash && !hook_examine(&self->hook, &crash, &result)) ||
        !hook_load_state(&self->hook, &state))
        return false;
    json_object_object_add(json_get(state.document, "journals"), self->name,
                           json_object_get(self->journal.position));
    if (is_crash)
        return hook_record(&self->hook, &state, &result) &&
               hook_release_counts(&self->hook, &state, false);
    return complain_unless(state_save(&state, &error), &error);
}

static bool has_stop_signal(const struct watch *self)
{
    return poll(&(struct pollfd){self->stop_signals, POLLIN}, 1, 0) > 0;
}

static bool catch_up(struct watch *self)
{
    struct inquest_error error;
    int found = 0;

    while (!has_stop_signal(self) && (found = journal_next(&self->journal, &error)) > 0)
        if (!process_entry(self))
            return false;
    return complain_unless(found >= 0, &error);
}

static bool release_counts(struct watch *self, bool all)
{
    CLEANUP(state_deinit) struct state state = STATE_INIT;

    if (!hook_load_state(&self->hook, &state) || !hook_release_counts(&self->hook, &state, all))
        return false;
    self->count_due = storm_seconds_left(&state);
    return true;
}

static void wait_for_entries(struct watch *self)
{
    struct pollfd waits[] = {{self->journal.fd, POLLIN}, {self->stop_signals, POLLIN}};
    int seconds = journal_timeout(&self->journal);

    if (self->count_due >= 0 && (seconds < 0 || self->count_due < seconds))
        seconds = self->count_due;
    poll(waits, LENGTH(waits), seconds < 0 ? -1 : 1000 * seconds);
}

static bool follow(struct watch *self)
{
    /* An earlier run may have left reports in the spool, or counts. */
    self->hook.has_spooled = true;
    for (;;) {
        uint64_t before = self->journal.entries_read;
        bool ok = catch_up(self), is_last = self->once || has_stop_signal(self);
        /* Every line that anything logs wakes us, and most are no crash. */
        if (ok && (is_last || self->count_due >= 0 || self->journal.entries_read != before)) {
            ok = release_counts(self, is_last);
            malloc_trim(0);
        }
        hook_upload(&self->hook);
        if (!ok || is_last)
            return ok && !(self->once && self->hook.has_lost_uploads);
        wait_for_entries(self);
    }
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
    return start(self, &journal_lock) && follow(self);
}

static bool show_config(struct hook *hook)
{
    /* Once it is named, a file that this user cannot read is an error. */
    if (!hook->config_path && (access(DEFAULT_CONFIG_PATH, F_OK) == 0 || errno != ENOENT))
        hook->config_path = DEFAULT_CONFIG_PATH;
    if (!hook_configure(hook))
        return false;
    config_write(&hook->config, stdout);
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
