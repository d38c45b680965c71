/* Crashes, gathered into groups by signature. The result does not depend on the order of adding. */
#pragma once

#include "lib/base/table.h"
#include "report/groups/crash_time.h"
#include "report/groups/gaps.h"

struct tally_crash {
    char *source, *id;
    int64_t repeats;
    struct crash_time time;
    bool is_copy; /* a merged summary has counted it under another path */
};

struct tally_group {
    char *key; /* its hash, or for old reports an old_group_key() */
    ARRAY(struct tally_crash) crashes;
    ARRAY(struct tally_crash) copies;  /* see copies_set_aside() */
    int64_t richness;                  /* of the example, plus 1; 0 until that is needed */
    json_object *example;              /* it may be compressed */
    json_object *signature;            /* the example's */
    struct tally_crash example_origin; /* its source and id */
    json_object *baseline_entry;       /* of all its reports', the one that sorts first */
    json_object *tests;                /* a set of names; NULL if empty */
};

struct tally {
    struct table groups;          /* of struct tally_group, by a hash of the key */
    json_object *seen;            /* by id and path, so that overlapping inputs count once */
    json_object *unchecked;       /* by hash: known bugs that merged summaries could not look for */
    json_object *gaps[GAP_KINDS]; /* entries by path */
    json_object *expected;        /* a set of crashes; NULL if empty */
    int64_t passed_over;
    int64_t commands;            /* how many were run */
    bool keeps_baseline_entries; /* set before anything is added */
};

/* NOLINTBEGIN(bugprone-macro-parentheses): `group` is a name being declared */
#define FOR_EACH_TALLY_GROUP(group, tally)                                                 \
    for (size_t group##_slot = 0; group##_slot < (tally)->groups.capacity; group##_slot++) \
        for (struct tally_group *group = (tally)->groups.slots[group##_slot].value;        \
             group && group->crashes.count; group = NULL)
/* NOLINTEND(bugprone-macro-parentheses) */

bool tally_init(struct tally *tally);
void tally_deinit(struct tally *tally);

/* NULL if it has no crashes. */
struct tally_group *tally_find(const struct tally *tally, const char *key);
/* Moves the crashes of the group `from` to the group `to`, which need not exist. */
void tally_merge_groups(struct tally *tally, const char *from, const char *to);
void tally_crash_deinit(struct tally_crash *crash);
int compare_tally_crashes(const void *left, const void *right);
/* Orders crashes as candidates for the example. One whose time was recorded comes first, since its
 * host and pod may have been recorded too. */
int compare_tally_examples(const struct tally_crash *a, const struct tally_crash *b);

/* Is this crash's report needed as its group's example? If not, tally_add() can do without it. */
bool tally_wants_example(const struct tally *tally, const char *hash,
                         const struct tally_crash *crash);
/* The texts are copied. `report` is kept by reference, if at all. */
void tally_add(struct tally *tally, const char *hash, const struct tally_crash *seen,
               json_object *report);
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
