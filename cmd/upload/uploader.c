#include "cmd/upload/uploader.h"

#include "cmd/common/messages.h"
#include "cmd/common/progress.h"
#include "cmd/upload/protocol.h"
#include "cmd/upload/spool_cores.h"
#include "lib/base/clock.h"
#include "lib/base/error.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>
#include <sys/random.h>

static const double first_pause = 0.1, longest_pause = 30, seconds_to_make_room = 5;

/* One effort to empty the spool. */
struct round {
    struct uploader *uploader;
    double end;      /* after this, no further report is started */
    double deadline; /* for retries; it moves on whenever a report leaves the spool */
    double pause;
    bool has_given_up;
    struct inquest_error last_error; /* its kind is 0 if there was none */
};

/* From 0 to 1. It keeps many hosts from retrying at the same moment. */
static double jitter(void)
{
    uint16_t bits;

    return getrandom(&bits, sizeof bits, GRND_NONBLOCK) == sizeof bits ? bits / 65536.0 : 0.5;
}

/* Gives up at once where the wait would end after the deadline. */
static bool wait_for(struct round *round, double seconds)
{
    if (clock_seconds() + seconds > round->deadline) {
        round->has_given_up = true;
        return false;
    }
    time_t whole = (time_t)seconds;
    nanosleep(&(struct timespec){whole, (long)((seconds - (double)whole) * 1e9)}, NULL);
    return true;
}

static void back_off(struct round *round)
{
    wait_for(round, round->pause * (1 + jitter()) / 2);
    round->pause = MIN(2 * round->pause, longest_pause);
}

static void restart_retry_time(struct round *round)
{
    round->deadline = clock_seconds() + round->uploader->retry_for;
    round->pause = first_pause;
}

static bool wait_out_hold(struct round *round)
{
    double held = spool_seconds_held(round->uploader->spool);
    struct inquest_error cause = round->last_error;

    if (held <= 0 || wait_for(round, held + MIN(held / 10, 1) * jitter()))
        return true;
    return error_set(&round->last_error, INQUEST_ERROR_LIMIT,
                     "%s%sthe collector wants no reports for another %.0f s",
                     cause.kind ? cause.message : "", cause.kind ? "; " : "", MAX(held, 1));
}

static void set_aside(struct round *round, const struct spool_entry *entry, const char *reason)
{
    struct uploader *uploader = round->uploader;

    if (!spool_set_aside(uploader->spool, entry, reason)) {
        error_set(&round->last_error, INQUEST_ERROR_SYSTEM, "%s; cannot set the report aside: %m",
                  reason);
        back_off(round);
        return;
    }
    complain("report %s was refused: %s; it is set aside in %s/" REFUSED_FOLDER, entry->id, reason,
             uploader->spool->folder);
    uploader->refused++;
    restart_retry_time(round);
}

/* If sending the core should be retried, its report stays in the spool too, since sending a report
 * twice is harmless. Only inquest's own collector is sent cores. */
static void send_core(const struct uploader *uploader, const struct spool_entry *entry,
                      struct attempt *attempt)
{
    enum { CORE_RETRY_SECONDS = 86400 };
    AUTO_CLOSE int core = spool_open_core(uploader->spool, entry);
    char path[sizeof CORES_PATH + ID_LENGTH];

    if (core < 0 || !destination_is_collector(&uploader->connection->destination))
        return;
    snprintf(path, sizeof path, CORES_PATH "%s", entry->id);
    struct attempt put = connection_exchange(uploader->connection, path, entry->id, core);
    if (put.outcome == OUTCOME_TRY_AGAIN && time(NULL) < entry->spooled.tv_sec + CORE_RETRY_SECONDS)
        *attempt = put;
    else if (put.outcome != OUTCOME_SENT)
        complain("the core of report %s was not taken: %s", entry->id, put.error.message);
}

/* The claim ends with the attempt, so that an uploader that is pausing holds nothing up. */
static enum claim_result try_entry(struct round *round, const struct spool_entry *entry,
                                   struct attempt *attempt)
{
    struct uploader *uploader = round->uploader;
    CLEANUP(claim_deinit) struct claim claim;
    enum claim_result result = spool_claim(uploader->spool, entry, &claim, &attempt->error);

    if (result == CLAIMED)
        *attempt =
            connection_post(uploader->connection, &claim.json, entry->id, entry->spooled.tv_sec);
    else
        attempt->outcome = result == CLAIM_DAMAGED ? OUTCOME_REFUSED : OUTCOME_TRY_AGAIN;
    if (attempt->outcome == OUTCOME_SENT)
        send_core(uploader, entry, attempt);
    if (attempt->hold > 0)
        spool_hold(uploader->spool, attempt->hold);
    if (attempt->outcome == OUTCOME_SENT) {
        uploader->sent++;
        restart_retry_time(round);
        /* Stop, or the same report would be sent again and again. */
        if (!spool_remove(uploader->spool, entry)) {
            error_set(&attempt->error, INQUEST_ERROR_SYSTEM, "cannot remove a sent report: %m");
            attempt->outcome = OUTCOME_BLOCKED;
        }
    } else if (attempt->outcome == OUTCOME_REFUSED) {
        set_aside(round, entry, attempt->error.message);
    }
    return result;
}

/* After a failure, the next report is tried, so that one which the server fails on does not block
 * the others. */
static void try_each(struct round *round, const spool_entries *entries)
{
    size_t busy = 0;

    ARRAY_FOR_EACH (entry, entries) {
        struct attempt attempt = {0};
        progress_show("Sending reports", PROGRESS_ITEMS, (uint64_t)(entry - entries->items),
                      entries->count);
        round->has_given_up |= clock_seconds() > round->end;
        if (round->has_given_up || !wait_out_hold(round))
            return;
        enum claim_result claim = try_entry(round, entry, &attempt);
        busy += claim == CLAIM_BUSY;
        if (claim == CLAIM_BUSY || claim == CLAIM_GONE || attempt.outcome == OUTCOME_SENT ||
            attempt.outcome == OUTCOME_REFUSED)
            continue;
        round->last_error = attempt.error;
        if (attempt.outcome == OUTCOME_BLOCKED)
            round->has_given_up = true;
        else
            back_off(round);
    }
    if (busy == entries->count)
        back_off(round);
}

static void complain_of_waiting_reports(const struct round *round, size_t count)
{
    const struct uploader *uploader = round->uploader;

    if (round->last_error.kind)
        complain("upload to %s failed: %s", uploader->connection->destination.shown,
                 round->last_error.message);
    complain("%zu %s in %s; %s", count, count == 1 ? "report waits" : "reports wait",
             uploader->spool->folder,
             round->last_error.kind ? uploader->advice : "another uploader is at work there");
}

/* False if the spool cannot be read. */
static bool run_round(struct round *round, size_t *left)
{
    spool_entries entries = {0};
    struct inquest_error error;
    bool listed;

    restart_retry_time(round);
    while ((listed = spool_list(round->uploader->spool, false, &entries, &error)) &&
           entries.count && !round->has_given_up) {
        spool_sort_for_sending(&entries);
        try_each(round, &entries);
        entries.count = 0;
    }
    progress_clear();
    if (!listed)
        complain("%s", error.message);
    *left = entries.count;
    free(entries.items);
    return listed;
}

bool uploader_drain(struct uploader *uploader)
{
    struct round round = {uploader, INFINITY};
    size_t left;

    if (!run_round(&round, &left))
        return false;
    if (left)
        complain_of_waiting_reports(&round, left);
    return !left;
}

bool uploader_make_room(struct uploader *uploader)
{
    struct round round = {uploader, clock_seconds() + seconds_to_make_room};
    size_t left, sent_before = uploader->sent;

    if (!run_round(&round, &left))
        return false;
    /* If there was no error, other uploaders are sending the reports that are left. */
    if (!left || !round.last_error.kind || uploader->sent > sent_before)
        return true;
    complain_of_waiting_reports(&round, left);
    return false;
}
