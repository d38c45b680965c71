/* Which group a report belongs in. That is its signature's, except that an old report joins the
 * group of the new ones that it is like (report/groups/outline.h), whichever came first. All of
 * these run in the writer's transaction. */
#pragma once

#include "cmd/collector/database/database.h"
#include "cmd/collector/submission.h"

struct placement {
    int64_t group;       /* its number */
    bool affects_others; /* other crashes may have to move now */
};

/* Makes the group if need be. */
struct placement placement_find(struct database *database, const struct submission *submission);

/* Redirects links from `hash` to the group. False if they already lead there. */
bool placement_add_successor(struct database *database, const char *hash, int64_t group);

/* Forgets all outlines, before every report is signed again. A group that has no report left gets
 * one from its signature, so that new crashes can still be joined with it. */
void placement_start_over(struct database *database);
