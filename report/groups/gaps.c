#include "report/groups/gaps.h"

#include "report/groups/summary.h"

const struct gap_form gap_forms[GAP_KINDS] = {
    [GAP_UNFINISHED] = {"unfinished", "reason", "unfinished", "the command did not succeed", false,
                        true},
    [GAP_FAILURE] = {"failures", "error", "failed", "could not be read", true, true},
    [GAP_UNWATCHED] = {"unwatched", "reason", "unwatched", "not watched", true},
    [GAP_OUTLIVED] = {"outlived", "reason", "outlived", "outlived the command", true},
    [GAP_KILLED] = {"killed", "reason", "killed", "killed", true},
    [GAP_EXCLUDED] = {"excluded", "reason", "excluded", "excluded", true},
    [GAP_SHARD] = {"shards", "reason", "shard", "other shards are missing"},
};

gap_list summary_gaps(json_object *summary)
{
    gap_list gaps = {0};

    for (const struct gap_form *form = gap_forms; form < gap_forms + GAP_KINDS; form++) {
        json_object *entries = json_get(summary, form->key);
        JSON_FOR_EACH (entry, entries)
            ARRAY_PUSH(&gaps, (struct gap){form->label, json_get_text_or(entry, "path", ""),
                                           json_get_text_or(entry, form->reason_key, ""),
                                           form->is_error || json_get_flag(entry, "fails_gate")});
    }
    return gaps;
}

void summary_count_gaps(FILE *out, json_object *summary)
{
    for (const struct gap_form *form = gap_forms; form < gap_forms + GAP_KINDS; form++) {
        size_t count = json_count(json_get(summary, form->key));
        if (count && form->is_counted)
            fprintf(out, "; %zu %s", count, form->in_headline);
        else if (count)
            fprintf(out, "; %s", form->in_headline);
    }
}

bool summary_found_no_cores(json_object *summary)
{
    return !summary_count(summary, NULL) && !json_get_number(summary, "commands") &&
           !json_count(json_get(summary, "failures")) && !json_get(summary, "expected");
}

bool summary_fails_gate(json_object *summary)
{
    CLEANUP(gap_list_deinit) gap_list gaps = summary_gaps(summary);

    ARRAY_FOR_EACH (gap, &gaps)
        if (gap->is_error)
            return true;
    return false;
}

bool summary_is_complete(json_object *summary)
{
    for (const struct gap_form *form = gap_forms; form < gap_forms + GAP_KINDS; form++)
        if (json_count(json_get(summary, form->key)))
            return false;
    return !summary_found_no_cores(summary);
}
