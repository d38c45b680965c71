#include "cmd/hook/storm.h"

#include "cmd/common/messages.h"
#include "lib/base/error.h"
#include "lib/base/whole_file.h"
#include "report/json_read.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

/* The state's "storms" is {KEY: {"since", "seen", "published", "count"}}.
 * A count is {"id", "repeats", "due"}. "reserved", which may be missing, is {ID: true}. */

enum { HOUR = 3600 };

struct key {
    char text[48];
};

/* The key includes the user, since a signature can be forged: nobody can use up another's
 * allowance. */
static struct key key_of(json_object *report)
{
    struct key key;

    snprintf(key.text, sizeof key.text, "%.16s-%" PRId64,
             json_get_text_or(json_get(report, "signature"), "hash", ""),
             json_get_number(json_get(report, "process"), "uid"));
    return key;
}

static struct state_path first_report_path(const struct state *state, json_object *with_id)
{
    const char *id = json_get_text(with_id, "id");

    return state_path(state->folder, "held/%s.json", is_hex(id, ID_LENGTH) ? id : "");
}

/* The hour is measured by the times of the crashes, not of their analysis, so catching up with an
 * old journal gives the same result. One program may then be hours behind another, so a crash does
 * not reset another signature's allowance that has been used in the last hour of real time. */
static void reset_expired_allowances(json_object *storms, const char *own_key, int64_t crashed)
{
    json_object_object_foreach (storms, key, storm) {
        if (imaxabs(crashed - json_get_number(storm, "since")) < HOUR ||
            (strcmp(key, own_key) != 0 &&
             imaxabs(time(NULL) - json_get_number(storm, "seen")) < HOUR))
            continue;
        json_set_number(storm, "since", crashed);
        json_set_number(storm, "published", 0);
        if (!json_get(storm, "count"))
            json_object_object_del(storms, key);
    }
}

static bool start_count(struct state *state, json_object *storm, json_object *report,
                        unsigned seconds, struct inquest_error *error)
{
    struct state_path folder = state_path(state->folder, "held");
    json_object *count = json_set(storm, "count", json_object_new_object());
    size_t size = 0;
    const char *text = json_serialize(report, &size);

    json_set_text(count, "id", json_get_text(report, "id"));
    json_set_number(count, "repeats", 0);
    json_set_number(count, "due", (int64_t)time(NULL) + seconds);
    make_private_folder(folder.text);
    whole_file_sweep(folder.text, 0);
    return state_write(first_report_path(state, report).text, text, size, error);
}

/* Makes the storm if there is none. NULL when out of memory. */
static json_object *storm_of(struct state *state, json_object *report)
{
    json_object *storms = json_get(state->document, "storms");
    int64_t crashed = json_get_number(report, "time");
    struct key key = key_of(report);

    reset_expired_allowances(storms, key.text, crashed);
    json_object *storm = json_get(storms, key.text);
    if (!storm) {
        if (!(storm = json_object_new_object()) || json_object_object_add(storms, key.text, storm))
            return NULL;
        json_set_number(storm, "since", crashed);
    }
    json_set_number(storm, "seen", time(NULL));
    return storm;
}

static bool take_allowance(json_object *storm, unsigned per_hour)
{
    int64_t published = json_get_number(storm, "published");

    if (published < per_hour)
        json_set_number(storm, "published", published + 1);
    return published < per_hour;
}

bool storm_reserve(struct state *state, json_object *report, unsigned per_hour,
                   struct inquest_error *error)
{
    json_object *storm = storm_of(state, report), *reserved = json_get(state->document, "reserved");
    const char *id = json_get_text_or(report, "id", "");

    if (!storm)
        return error_no_memory(error);
    if (json_get(reserved, id) || !take_allowance(storm, per_hour))
        return true;
    if (!json_object_is_type(reserved, json_type_object))
        reserved = json_set(state->document, "reserved", json_object_new_object());
    if (!reserved || json_object_object_add(reserved, id, json_object_new_boolean(true)))
        return error_no_memory(error);
    return state_save(state, error);
}

bool storm_admit(struct state *state, json_object *report, unsigned per_hour,
                 unsigned count_seconds, bool *counted, struct inquest_error *error)
{
    json_object *storm = storm_of(state, report), *reserved = json_get(state->document, "reserved"),
                *count = json_get(storm, "count");
    const char *id = json_get_text_or(report, "id", "");
    bool is_reserved = json_get(reserved, id);

    if (!storm)
        return error_no_memory(error);
    *counted = !is_reserved && !take_allowance(storm, per_hour);
    if (is_reserved)
        json_object_object_del(reserved, id);
    else if (*counted && count)
        json_set_number(count, "repeats", json_get_number(count, "repeats") + 1);
    else if (*counted)
        return start_count(state, storm, report, count_seconds, error);
    return true;
}

static int seconds_left(json_object *count)
{
    int64_t left = json_get_number(count, "due") - time(NULL);

    /* More than an hour is left only if the clock has been set back. */
    return left > 0 && left <= HOUR ? (int)left : 0;
}

int storm_seconds_left(const struct state *state)
{
    int least = json_count(json_get(state->document, "sealed")) ? 0 : -1;

    json_object_object_foreach (json_get(state->document, "storms"), key, storm) {
        json_object *count = json_get(storm, "count");
        (void)key;
        if (count && (least < 0 || seconds_left(count) < least))
            least = seconds_left(count);
    }
    return least;
}

bool storm_count_started_by(const struct state *state, json_object *report)
{
    json_object *storm = json_get(json_get(state->document, "storms"), key_of(report).text);

    return strcmp(json_get_text_or(json_get(storm, "count"), "id", ""),
                  json_get_text_or(report, "id", "none")) == 0;
}

static void finalize_counts(struct state *state, bool all)
{
    json_object_object_foreach (json_get(state->document, "storms"), key, storm) {
        json_object *count = json_get(storm, "count");
        (void)key;
        if (count && (all || !seconds_left(count)) &&
            json_append(json_get(state->document, "sealed"), json_object_get(count)))
            json_object_object_del(storm, "count");
    }
}

bool storm_publish_counts(struct state *state, bool all,
                          bool (*publish)(void *context, json_object *report,
                                          struct inquest_error *error),
                          void *context, struct inquest_error *error)
{
    finalize_counts(state, all);

    AUTO_JSON json_object *sealed = json_object_get(json_get(state->document, "sealed"));
    if (!json_count(sealed))
        return true;
    if (!state_save(state, error))
        return false;
    JSON_FOR_EACH (count, sealed) {
        AUTO_JSON json_object *report = json_read_file(first_report_path(state, count).text, error);
        int64_t repeats = json_get_number(count, "repeats");
        if (repeats)
            json_set_number(report, "repeats", repeats);
        if (!report || !report_check(report, error))
            complain("a count of %" PRId64 " crashes is lost: %s: %s", repeats + 1,
                     first_report_path(state, count).text, error->message);
        else if (!publish(context, report, error))
            return false;
    }
    json_set(state->document, "sealed", json_object_new_array());
    if (!state_save(state, error))
        return false;
    JSON_FOR_EACH (count, sealed)
        unlink(first_report_path(state, count).text);
    return true;
}
