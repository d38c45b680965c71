#include "cmd/collector/submission.h"

#include "cmd/collector/database/stored_body.h"
#include "cmd/collector/partial_report.h"
#include "cmd/upload/provenance.h"
#include "lib/base/error.h"
#include "report/clip.h"
#include "report/groups/old_reports.h"
#include "report/render/phrases.h"
#include "report/richness.h"
#include "report/stacks.h"

#include <string.h>

enum { MAX_REPEATS = 1000 * 1000 * 1000 };
/* The memory for the threads that a signature needs besides the first. */
enum { THREAD_ROOM = 16 << 20 };

static bool has(json_object *object, const char *key, json_type type)
{
    return json_object_is_type(json_get(object, key), type);
}

static bool lacks(struct inquest_error *error, const char *what)
{
    return error_set(error, INQUEST_ERROR_DAMAGED, "it lacks %s", what);
}

static bool check_count(json_object *report, const char *key, int64_t most,
                        struct inquest_error *error)
{
    int64_t number = json_get_number(report, key);

    if (!json_get(report, key) ||
        (has(report, key, json_type_int) && number >= 0 && number <= most))
        return true;
    return error_set(error, INQUEST_ERROR_DAMAGED, "its %s is not a whole number in range", key);
}

static bool check_parts(json_object *report, struct inquest_error *error)
{
    /* A NUL would hide the rest of a text from the checks before. */
    if (json_object_get_string_len(json_get(report, "id")) != ID_LENGTH ||
        json_object_get_string_len(json_get(json_get(report, "signature"), "hash")) != HASH_LENGTH)
        return lacks(error, "a well-formed id or hash");
    if (!has(report, "process", json_type_object) || !has(report, "crash", json_type_object))
        return lacks(error, "a process or a crash object");
    if (!has(json_get(report, "signature"), "title", json_type_string))
        return lacks(error, "a title in its signature");
    return check_count(report, "repeats", MAX_REPEATS, error) &&
           check_count(report, "time", INT64_MAX, error);
}

/* Appends as much of the text as fits. */
static void append(char *to, size_t size, const char *text)
{
    size_t used = strlen(to), length = clipped_length(text, size - 1 - used);

    if (text)
        *(char *)mempcpy(to + used, text, length) = '\0';
}

/* Keeps the whole signature, so that a group's equals that of its reports. Of one that is too long,
 * it keeps only the version, hash and title. */
static void keep_signature(struct submission *self, json_object *signature)
{
    AUTO_JSON json_object *essentials = json_object_new_object();
    const char *whole = json_serialize(signature, NULL);

    json_set_number(essentials, "version", json_get_number(signature, "version"));
    json_set_text(essentials, "hash", self->hash);
    json_set_text(essentials, "title", self->title);
    append(self->signature, sizeof self->signature,
           strlen(whole) < sizeof self->signature ? whole : json_serialize(essentials, NULL));
}

static void sign(struct submission *self, json_object *report, const struct rules *rules)
{
    json_object *signature = json_get(report, "signature");
    const char *previous = json_get_text(signature, "previous_hash");

    if (is_hex(previous, HASH_LENGTH))
        append(self->other_hashes[0], sizeof *self->other_hashes, previous);
    append(self->other_hashes[1], sizeof *self->other_hashes, json_get_text(signature, "hash"));
    report_sign_received(report, rules);
    self->is_old = report_is_old(report);
    self->outline = outline_read(report, signature);
    /* The signature will be stored for the whole group, but previous_hash is this report's alone.
     */
    json_object_object_del(signature, "previous_hash");
    if (strcmp(self->other_hashes[1], json_get_text_or(signature, "hash", "")) == 0 &&
        !self->is_old)
        *self->other_hashes[1] = '\0';
}

bool signature_lacks_names(json_object *signature)
{
    json_object *frames = json_get(signature, "frames");

    for (size_t i = 0; i < json_count(frames); i++)
        if (strstr(json_text_at(frames, i), "+0x"))
            return true;
    return false;
}

static void summarize(struct submission *self, json_object *report, int64_t sent)
{
    json_object *signature = json_get(report, "signature");

    append(self->id, sizeof self->id, json_get_text(report, "id"));
    append(self->hash, sizeof self->hash, json_get_text(signature, "hash"));
    append(self->title, sizeof self->title, json_get_text(signature, "title"));
    append(self->summary, sizeof self->summary,
           json_get_text(json_get(report, "crash"), "summary"));
    append(self->detail, sizeof self->detail, json_get_text(json_get(report, "crash"), "detail"));
    append(self->program, sizeof self->program, phrase_program(report));
    append(self->host, sizeof self->host, provenance_host(report));
    append(self->version, sizeof self->version, provenance_version(report));
    keywords_collect(&self->keywords, report);
    labels_format(json_get(report, "labels"), "\n", &self->labels);
    self->lacks_names = signature_lacks_names(signature);
    keep_signature(self, signature);
    needed_builds_read(&self->needed, report);
    self->time = provenance_time(report, sent);
    self->count = 1 + json_get_number(report, "repeats");
}

struct thread_tally {
    int64_t richness;
    bool lacks_frames;
};

static bool tally_thread(void *context, json_object *report, json_object *thread)
{
    struct thread_tally *tally = context;

    tally->lacks_frames |= !has(thread, "frames", json_type_array);
    tally->richness += thread_richness(thread);
    return report_needs_thread(report, thread);
}

static struct buffer without_byte_order_mark(struct buffer json)
{
    return json.size >= 3 && memcmp(json.data, "\xef\xbb\xbf", 3) == 0
               ? (struct buffer){json.data + 3, json.size - 3}
               : json;
}

bool submission_read(struct submission *submission, struct buffer json, int64_t sent,
                     const struct rules *rules, struct inquest_error *error)
{
    struct thread_tally tally = {0};
    CLEANUP(partial_report_deinit)
    struct partial_report report = {THREAD_ROOM, tally_thread, &tally};

    *submission = (struct submission){0};
    if (!partial_report_parse(&report, &json, error) || !report_check(report.root, error) ||
        !check_parts(report.root, error))
        return false;
    tally_thread(&tally, report.root, report_first_thread(report.root));
    if (tally.lacks_frames)
        return lacks(error, "the frames of a thread");
    sign(submission, report.root, rules);
    summarize(submission, report.root, sent);
    /* Of two reports of a crash with as many names, the newer analysis knows more. */
    submission->richness = tally.richness + !submission->is_old;
    return true;
}

bool submission_init(struct submission *submission, struct buffer json, int64_t sent,
                     const struct rules *rules, struct inquest_error *error)
{
    json = without_byte_order_mark(json);
    return submission_read(submission, json, sent, rules, error) &&
           (stored_body_compress(&json, &submission->body) || error_no_memory(error));
}

void submission_deinit(struct submission *submission)
{
    buffer_deinit(&submission->body);
}
