/* The list of groups, and one group with its reports, as the JSON of the API. The pages are made
 * from the same JSON. Any thread may call these. On failure they return NULL and set the error. */
#pragma once

#include "cmd/collector/database/reader.h"

/* If the search text is the start of exactly one report's id, the list has that id as `report`. If
 * it is the hash of a group whose crashes have moved, the list has it as `former_hash`. */
json_object *groups_read_list(struct database_reader *reader, const struct list_query *query,
                              struct inquest_error *error);

/* The query chooses among the group's reports. A group that has been merged into another, or whose
 * crashes have all moved, has only `successors`. NULL with no error kind if there is no group. */
json_object *groups_read_one(struct database_reader *reader, const char *hash,
                             const struct list_query *query, struct inquest_error *error);
