/* Crashes, gathered into groups by signature. The result does not depend on the order of adding. */
#pragma once

#include "lib/inquest.h"
#include "report/groups/gaps.h"

struct tally {
    json_object *groups;          /* by hash */
    json_object *seen;            /* by id and path, so that overlapping inputs count once */
    json_object *unchecked;       /* by hash: known bugs that merged summaries could not look for */
    json_object *gaps[GAP_KINDS]; /* entries by path */
    int64_t passed_over;
    int64_t commands; /* how many were run */
};

bool tally_init(struct tally *tally);
void tally_deinit(struct tally *tally);

/* Is a report from `path` needed as its group's example? If not, tally_add() can do without it. */
bool tally_wants_example(const struct tally *tally, const char *hash, const char *path);
/* `report` is kept by reference, if at all. */
void tally_add(struct tally *tally, const char *hash, const char *path, const char *id,
               int64_t repeats, json_object *report);
void tally_add_report(struct tally *tally, json_object *report);
void tally_add_failure(struct tally *tally, const char *path, const char *error);
/* `fails_gate` is for an unwatched program that no one asked to let go. */
void tally_add_gap(struct tally *tally, enum gap_kind kind, const char *path, const char *reason,
                   bool fails_gate);
/* The tally is of the part `number`, from 1, of `count`. */
void tally_add_shard(struct tally *tally, unsigned number, unsigned count);
/* A file, folder or member that the user asked to leave unread. */
void tally_add_excluded(struct tally *tally, const char *path);
void tally_add_summary(struct tally *tally, json_object *summary);

/* What `batch --json` prints. With a baseline, which is an earlier one, groups get a `status`:
 * new, known, gone, unchecked for a known bug that is absent from an incomplete summary, or unsure
 * where a baseline from an older inquest cannot tell. */
json_object *tally_summary(struct tally *tally, json_object *baseline);
/* Gives the summary's examples their values. It is then for showing, and must not be stored. */
void tally_show_values(const struct tally *tally, json_object *summary);

bool summary_check(json_object *summary, struct inquest_error *error);
/* How many groups have a status; with NULL, how many crashes there are. */
int64_t summary_count(json_object *summary, const char *status);
/* Is there a group that no baseline knows? */
bool summary_has_new_bugs(json_object *summary);
