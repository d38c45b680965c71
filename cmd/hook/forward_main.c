/* The hook's uploader. It is apart from watch and handle, which need root but no network. */
#include "cmd/common/arguments.h"
#include "cmd/common/messages.h"
#include "cmd/hook/config.h"
#include "cmd/hook/earlier_urls.h"
#include "cmd/hook/state.h"
#include "cmd/upload/options.h"
#include "cmd/upload/spool.h"
#include "cmd/upload/upload.h"
#include "lib/base/clock.h"

#include <poll.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/param.h>

enum { CONFIG = 0x600, STATE, REDIRECT };
enum { SETTINGS_SECONDS = 5, FIRST_PAUSE = 2, LONGEST_PAUSE = 60 };
enum { COUNT_SECONDS = 60, REMINDER_SECONDS = 86400 };

struct forward {
    const char *config_path, *folder, *redirected_folder;
    int spool_events; /* inotify */
    double pause, next_try;
    struct spool_name destination; /* of the url that was read last */
    size_t earlier_reports;        /* how many waited for other URLs at the last count */
    double next_count, next_reminder;
};

static const struct argp_option option_list[] = {
    {"config", CONFIG, "FILE", 0, "Read the settings from FILE (default: " DEFAULT_CONFIG_PATH ")"},
    {"state", STATE, "DIR", 0,
     "The folder in which watch and handle keep reports (default: " SYSTEM_STATE_FOLDER ")"},
    {"redirect", REDIRECT, "DIR", 0,
     "Make the reports in DIR, a folder of the spool for an earlier url, wait for the url in the "
     "settings; then exit"},
    {0},
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    struct forward *self = state->input;

    if (key == CONFIG)
        self->config_path = value;
    else if (key == STATE)
        self->folder = value;
    else if (key == REDIRECT)
        self->redirected_folder = value;
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp argp = {
    option_list, parse_option, NULL,
    "Wait for the reports that watch and handle make, and send each to the url in the settings."};

static const char *if_set(const char *setting)
{
    return *setting ? setting : NULL;
}

static void upload(const struct config *config, const char *spool_folder)
{
    struct credentials credentials = {if_set(config->token_file), if_set(config->ca_file),
                                      if_set(config->client_cert), if_set(config->client_key)};

    upload_run_uploader(&(struct upload_options){
        .url = config->url, .spool_folder = spool_folder, .credentials = credentials});
}

static void note_url(struct forward *self, const char *url)
{
    struct spool_name destination = spool_folder_name(url);

    if (strcmp(destination.text, self->destination.text) == 0)
        return;
    self->destination = destination;
    self->pause = FIRST_PAUSE;
    self->next_try = self->next_count = self->next_reminder = 0;
}

/* They are counted again and again, since an analysis that began before the url changed may still
 * add one. */
static void remind_of_earlier_urls(struct forward *self, const struct config *config)
{
    double now = clock_seconds();

    if (now < self->next_count)
        return;
    size_t count = earlier_urls_count_reports(self->folder, config);
    if (count > self->earlier_reports || now >= self->next_reminder) {
        earlier_urls_complain(self->folder, self->config_path, config);
        self->next_reminder = now + REMINDER_SECONDS;
    }
    self->earlier_reports = count;
    self->next_count = now + COUNT_SECONDS;
}

/* Sends the spool, if it has a new report or the last try was long enough ago. */
static bool upload_if_due(struct forward *self, bool has_new_report, struct inquest_error *error)
{
    struct state_path spool_folder = state_path(self->folder, "spool");
    CLEANUP(spool_deinit) struct spool spool = {0};
    spool_entries waiting = {0};
    struct config config;

    if (!config_read(&config, self->config_path, error))
        return false;
    note_url(self, config.url);
    remind_of_earlier_urls(self, &config);
    if (!*config.url)
        return true;
    if (!spool_init(&spool, spool_folder.text, config.url, config.spool_mib, error))
        return false;
    inotify_add_watch(self->spool_events, spool.folder, IN_MOVED_TO);
    if (!has_new_report && clock_seconds() < self->next_try)
        return true;

    bool ok = spool_list(&spool, false, &waiting, error);
    free(waiting.items);
    if (waiting.count)
        upload(&config, spool_folder.text);
    self->pause =
        waiting.count && !has_new_report ? MIN(2 * self->pause, LONGEST_PAUSE) : FIRST_PAUSE;
    self->next_try = clock_seconds() + self->pause;
    return ok;
}

/* Returns whether a report came. Names that start with a dot are the uploader's own files. */
static bool wait_for_report(const struct forward *self)
{
    _Alignas(struct inotify_event) char events[4096];
    const struct inotify_event *event;
    bool has_new_report = false;

    poll(&(struct pollfd){self->spool_events, POLLIN}, 1, 1000 * SETTINGS_SECONDS);
    for (ssize_t size; (size = read(self->spool_events, events, sizeof events)) > 0;)
        for (const char *at = events; at < events + size; at += sizeof *event + event->len) {
            event = (const void *)at;
            has_new_report |= !event->len || *event->name != '.';
        }
    return has_new_report;
}

static bool redirect(const struct forward *self, struct inquest_error *error)
{
    struct config config;

    return config_read(&config, self->config_path, error) &&
           earlier_urls_redirect(self->folder, &config, self->redirected_folder, error);
}

int main(int argc, char **argv)
{
    struct forward self = {DEFAULT_CONFIG_PATH, SYSTEM_STATE_FOLDER};
    struct inquest_error error;

    if (!parse_arguments(&argp, argc, argv, 0, &self))
        return EXIT_FAILURE;
    if (self.redirected_folder)
        return complain_unless(redirect(&self, &error), &error) ? EXIT_SUCCESS : EXIT_FAILURE;
    self.spool_events = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    for (bool has_new_report = true; upload_if_due(&self, has_new_report, &error);)
        has_new_report = wait_for_report(&self);
    complain("%s", error.message);
    return EXIT_FAILURE;
}
