/* What a summary says was not looked at, as one list that every rendering shows. */
#pragma once

#include "lib/base/array.h"
#include "report/json_value.h"

/* Each is a list in the summary, of entries with a "path". */
enum gap_kind {
    GAP_UNFINISHED, /* a command that failed, ran out of time or never started */
    GAP_FAILURE,
    GAP_UNWATCHED,
    GAP_OUTLIVED,
    GAP_KILLED,
    GAP_EXCLUDED,
    GAP_SHARD, /* "2/8", of a set that is not all there */
    GAP_KINDS
};

struct gap_form {
    const char *key, *reason_key; /* of the list, and of the reason in each entry */
    const char *label, *in_headline;
    bool is_counted, is_error;
};

extern const struct gap_form gap_forms[GAP_KINDS];

struct gap {
    const char *label;   /* one word for its kind: "failed", "unwatched" */
    const char *subject; /* a path, or what stands for one */
    const char *reason;
    bool is_error; /* else it was asked for, or could not be helped and does not fail a gate */
};

/* The texts are the summary's own. */
typedef ARRAY(struct gap) gap_list;

gap_list summary_gaps(json_object *summary);

static inline void gap_list_deinit(gap_list *gaps)
{
    free(gaps->items);
}

/* Adds "; 2 could not be read; 1 excluded" and its like to a headline. */
void summary_count_gaps(FILE *out, json_object *summary);

/* Did it read no crash, and watch no command? */
bool summary_found_no_cores(json_object *summary);

/* Could a crash have gone unseen, without anyone having asked for that? */
bool summary_fails_gate(json_object *summary);

/* Was everything looked at, so that a bug which is absent is gone? */
bool summary_is_complete(json_object *summary);
