/* The spool of reports that wait for one destination. A report is put there before it is sent, and
 * leaves only when the collector has taken it. Any number of processes may use it at once.
 *
 * SPOOL/VERSION-DESTINATION/ holds:
 *   [UID.]NAME                   a waiting report; it never changes, and its uploader locks it
 *   refused/NAME, NAME.reason    a report that the collector will never take, and why
 *   cores/                       see spool_cores.h
 *   .usage, .not-before          one number each; losing them loses no report
 * where NAME is SIGNATURE-ID-CHECKSUM.json, and UID is the crashed process's user.
 */
#pragma once

#include "lib/base/array.h"
#include "lib/base/buffer.h"
#include "report/json_read.h"
#include "report/shareable.h"

#include <time.h>

#define REFUSED_FOLDER "refused"

enum { SPOOL_VERSION = 1, DEFAULT_SPOOL_MIB = 512 };

struct spool_entry {
    char name[80], signature[HASH_LENGTH + 1], id[ID_LENGTH + 1];
    char user[11]; /* in decimal; empty if unknown */
    struct timespec spooled, last_tried;
    uint64_t size;
    bool refused;
};

struct spool {
    char *folder;
    uint64_t limit;           /* in bytes */
    struct spool_entry added; /* the last, by this process */
    bool is_over_limit;       /* since `added` was */
};

typedef ARRAY(struct spool_entry) spool_entries;

struct spool_name {
    char text[32];
};

/* VERSION-DESTINATION */
struct spool_name spool_folder_name(const char *url);
/* 0 if the name is not of that form. */
long spool_folder_version(const char *name);

/* `spool_folder` may be NULL, for the user's own, and `limit_mib` 0, for the default. */
bool spool_init(struct spool *spool, const char *spool_folder, const char *url, unsigned limit_mib,
                struct inquest_error *error);
void spool_deinit(struct spool *spool);

/* Spools the report as upload_body_serialize() gives it, and drops nothing. If the spool is then
 * over its limit, the caller sends what it can and calls spool_quota_enforce(). */
bool spool_add(struct spool *spool, json_object *report, struct share_options share,
               struct inquest_error *error);

/* Sets what a file's name tells of its entry. False if it is not a report's name. */
bool spool_parse_name(struct spool_entry *entry, const char *name);

/* Appends the waiting or the refused reports, oldest first. */
bool spool_list(const struct spool *spool, bool refused, spool_entries *entries,
                struct inquest_error *error);

struct claim {
    int fd;
    struct buffer json;
};

enum claim_result { CLAIMED, CLAIM_GONE, CLAIM_BUSY, CLAIM_DAMAGED, CLAIM_FAILED };

/* Reads a report, and keeps other uploaders off it until claim_deinit() or this process's death. */
enum claim_result spool_claim(const struct spool *spool, const struct spool_entry *entry,
                              struct claim *claim, struct inquest_error *error);
void claim_deinit(struct claim *claim);

/* Least recently tried first: a report that always fails is not first in every run. */
void spool_sort_for_sending(spool_entries *entries);

/* These set errno on failure. Removing a report also removes any copy that was refused earlier. */
bool spool_remove(const struct spool *spool, const struct spool_entry *entry);
bool spool_move(const struct spool *from, const struct spool *to, const struct spool_entry *entry);
bool spool_set_aside(const struct spool *spool, const struct spool_entry *entry,
                     const char *reason);

/* Records that the server has asked for a pause, so that later uploaders wait too. */
void spool_hold(const struct spool *spool, double seconds);
double spool_seconds_held(const struct spool *spool);
