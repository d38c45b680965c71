/* Moves crashes between groups while the collector serves. Whatever changes where crashes belong
 * puts them in the table regroup_queue, in the same transaction; regroup_some() then signs their
 * stored reports again and moves them, a few at a time. The database's triggers carry the counts
 * along, so they are right after every transaction, and a kill loses nothing.
 *
 * A crash whose report has expired cannot be signed. It follows the others of its group if they all
 * went the same way, and else stays. All of these run in the writer's transaction. */
#pragma once

#include "cmd/collector/database/database.h"
#include "cmd/collector/submission.h"
#include "report/rules.h"

/* Queues every report, unless they have been signed by this version with these rules. */
void regroup_if_signer_changed(struct database *database, const struct rules *rules);

/* Works for about so long. True if there is more to do. */
bool regroup_some(struct database *database, const struct rules *rules, double seconds);

/* False if the crash's report has expired, or is damaged. */
bool regroup_read_report(struct database *database, const struct rules *rules, int64_t occurrence,
                         struct submission *submission);

/* For a group that had its summary from a report which has since changed, left it or been deleted.
 */
void regroup_describe_again(struct database *database, const struct rules *rules, int64_t group);

/* Moves one crash now, and redirects links from its old group to the new one. For `was_misgrouped`,
 * see bugs/moves.h. */
void regroup_move(struct database *database, int64_t occurrence, int64_t group,
                  bool was_misgrouped);
