#include "cmd/hook/watch_loop.h"

#include "cmd/common/messages.h"
#include "cmd/hook/backlog.h"
#include "cmd/hook/crash_from_journal.h"
#include "cmd/hook/publish.h"
#include "cmd/hook/storm.h"
#include "lib/base/error.h"

#include <malloc.h>
#include <poll.h>

/* So that analyses start, and their output is read, while a long journal is read. */
enum { ENTRIES_AT_A_TIME = 64 };

struct job {
    struct backlog_entry *entry; /* NULL while the job is unused */
    struct crash crash;
    struct examination examination;
};

struct loop {
    struct watch *watch;
    struct backlog backlog;
    struct journal lookup; /* to return to an entry at its turn; open while there is a backlog */
    struct job *jobs;      /* MAX_ANALYSES of them */
    bool is_stopping, has_recorded;
    int count_due; /* seconds until the next count is to be published, or -1 */
};

static void job_clear(struct job *job)
{
    if (!job->entry)
        return;
    examination_deinit(&job->examination);
    crash_deinit(&job->crash);
    *job = (struct job){0};
}

static void loop_deinit(struct loop *self)
{
    for (int i = 0; self->jobs && i < MAX_ANALYSES; i++)
        job_clear(&self->jobs[i]);
    free(self->jobs);
    journal_deinit(&self->lookup);
    backlog_deinit(&self->backlog);
}

static bool wants_entries(const struct loop *self)
{
    return !self->is_stopping && !backlog_is_full(&self->backlog);
}

static bool read_entries(struct loop *self)
{
    struct hook *hook = &self->watch->hook;
    struct inquest_error error;

    for (int i = 0; i < ENTRIES_AT_A_TIME && wants_entries(self); i++) {
        int found = journal_next(&self->watch->journal, &error);
        if (!found)
            backlog_reach_end(&self->backlog);
        if (found <= 0)
            return complain_unless(!found, &error);
        /* A change to the settings needs no restart. */
        if (i == 0 && !hook_configure(hook))
            return false;
        if (!backlog_add(&self->backlog, hook->config.runtime_folder))
            return complain_unless(error_no_memory(&error), &error);
    }
    return true;
}

/* The entry is saved as finished in the same write that counts its report, which may be NULL. */
static bool record_entry(struct loop *self, struct backlog_entry *entry,
                         struct examiner_result *result)
{
    CLEANUP(state_deinit) struct state state = STATE_INIT;
    struct hook *hook = &self->watch->hook;
    struct inquest_error error;

    if (!hook_load_state(hook, &state))
        return false;
    if (result && !storm_reserve(&state, result->report, hook->config.reports_per_hour, &error))
        return complain_unless(false, &error);
    self->has_recorded = true;
    json_object_object_add(json_get(state.document, "journals"), self->watch->name,
                           json_object_get(backlog_finish(&self->backlog, entry)));
    return result ? publish_or_count(hook, &state, result)
                  : complain_unless(state_save(&state, &error), &error);
}

static bool start_job(struct loop *self, struct job *job, struct backlog_entry *entry)
{
    struct watch *watch = self->watch;
    struct inquest_error error;
    int found = self->lookup.handle || journal_open(&self->lookup, watch->folder, NULL, &error)
                    ? journal_seek(&self->lookup, entry->mark.cursor, &error)
                    : -1;

    if (!complain_unless(found >= 0, &error) || !hook_configure(&watch->hook))
        return false;
    *job = (struct job){entry, CRASH_INIT};
    job->crash.container = json_object_get(entry->container);
    if (found && crash_from_journal(&self->lookup, watch->core_folder, &job->crash, &error)) {
        entry->stage = ENTRY_RUNNING;
        hook_start_examination(&watch->hook, &job->crash, &job->examination);
        return true;
    }
    complain("a journal entry was passed over: %s",
             found ? error.message : "it was vacuumed before its turn");
    job_clear(job);
    return record_entry(self, entry, NULL);
}

static bool start_jobs(struct loop *self)
{
    struct backlog_entry *entry;

    for (struct job *job = self->jobs; job < self->jobs + MAX_ANALYSES && !self->is_stopping; job++)
        while (!job->entry &&
               (entry = backlog_next(&self->backlog, self->watch->hook.config.analyses)))
            if (!start_job(self, job, entry))
                return false;
    return true;
}

static bool finish_jobs(struct loop *self)
{
    for (struct job *job = self->jobs; job < self->jobs + MAX_ANALYSES; job++) {
        CLEANUP(examiner_result_deinit) struct examiner_result result = {0};
        if (!job->examination.is_over)
            continue;
        if (!hook_finish_examination(&self->watch->hook, &job->examination, &result) ||
            !record_entry(self, job->entry, &result))
            return false;
        job_clear(job);
    }
    return true;
}

static bool publish_due_counts(struct loop *self, bool all)
{
    CLEANUP(state_deinit) struct state state = STATE_INIT;
    struct hook *hook = &self->watch->hook;

    if (!hook_load_state(hook, &state) || !publish_counts(hook, &state, all))
        return false;
    self->count_due = storm_seconds_left(&state);
    return true;
}

static size_t list_running(const struct loop *self, struct examination *running[MAX_ANALYSES])
{
    size_t count = 0;

    for (int i = 0; i < MAX_ANALYSES; i++)
        if (self->jobs[i].entry)
            running[count++] = &self->jobs[i].examination;
    return count;
}

static int seconds_to_wait(struct loop *self)
{
    int seconds = !wants_entries(self)      ? -1
                  : self->backlog.is_at_end ? journal_timeout(&self->watch->journal)
                                            : 0;

    return self->count_due >= 0 && (seconds < 0 || self->count_due < seconds) ? self->count_due
                                                                              : seconds;
}

bool watch_loop_run(struct watch *watch)
{
    CLEANUP(loop_deinit)
    struct loop self = {watch, .jobs = calloc(MAX_ANALYSES, sizeof *self.jobs)};
    struct examination *running[MAX_ANALYSES];

    backlog_init(&self.backlog, &watch->journal);
    /* An earlier run may have left reports in the spool, or counts. */
    watch->hook.has_spooled = true;
    for (;;) {
        self.is_stopping = poll(&(struct pollfd){watch->stop_signals, POLLIN}, 1, 0) > 0;
        self.has_recorded = false;
        bool ok = self.jobs && finish_jobs(&self) && read_entries(&self) && start_jobs(&self);
        size_t count = ok ? list_running(&self, running) : 0;
        bool is_last = !count && (self.is_stopping || (watch->once && self.backlog.is_at_end));

        /* Every line that anything logs wakes us, and most are no crash. */
        if (ok && (is_last || self.has_recorded || self.count_due >= 0))
            ok = publish_due_counts(&self, is_last);
        if (self.has_recorded && !count) {
            journal_deinit(&self.lookup);
            malloc_trim(0);
        }
        if (!ok || is_last || !watch->once)
            publish_flush(&watch->hook);
        if (!ok || is_last)
            return ok && !(watch->once && watch->hook.has_lost_uploads);
        examinations_wait(running, count,
                          (int[]){wants_entries(&self) ? watch->journal.fd : -1,
                                  self.is_stopping ? -1 : watch->stop_signals},
                          seconds_to_wait(&self));
    }
}
