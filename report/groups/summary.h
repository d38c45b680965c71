/* What `batch --json` prints: a tally's groups in order, and what was not looked at. */
#pragma once

#include "report/groups/baseline.h"
#include "report/groups/tally.h"

/* With a baseline, groups get a `status`: new, known, gone, unchecked for a known bug that is
 * absent from an incomplete summary, or unsure where a baseline from an older inquest cannot tell.
 */
json_object *tally_summary(struct tally *tally, const struct baseline *baseline);
/* Gives the summary's examples their values. It is then for showing, and must not be stored. */
void tally_show_values(const struct tally *tally, json_object *summary);

bool summary_check(json_object *summary, struct inquest_error *error);
/* How many groups have a status; with NULL, how many crashes there are. */
int64_t summary_count(json_object *summary, const char *status);
/* Is there a group that no baseline knows? */
bool summary_has_new_bugs(json_object *summary);
