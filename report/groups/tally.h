/* Crashes, gathered into groups by signature. The result does not depend on the order of adding. */
#pragma once

#include "lib/inquest.h"
#include "report/json_value.h"

struct tally {
    json_object *groups;    /* by hash */
    json_object *seen;      /* by id and path, so that overlapping inputs count once */
    json_object *failures;  /* errors by path */
    json_object *unwatched; /* reasons by program */
    json_object *excluded;  /* by path */
    int64_t passed_over;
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
void tally_add_unwatched(struct tally *tally, const char *program, const char *reason);
/* A file, folder or member that the user asked to leave unread. */
void tally_add_excluded(struct tally *tally, const char *path);
void tally_add_summary(struct tally *tally, json_object *summary);

/* What `batch --json` prints. With a baseline, which is an earlier one, groups get a `status`. */
json_object *tally_summary(const struct tally *tally, json_object *baseline);

bool summary_check(json_object *summary, struct inquest_error *error);
/* How many groups have a status; with NULL, how many crashes there are. */
int64_t summary_count(json_object *summary, const char *status);
