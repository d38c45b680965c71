/* A bug as a short baseline has it: its signature, and the smallest part of a report that gives
 * that signature, with a few more callers for a later version to use. It has nothing that changes
 * from run to run or with an edit elsewhere: no ids, addresses, folders or lines. */
#pragma once

#include "report/json_value.h"

json_object *baseline_entry_of(json_object *report);

/* The entry as a report, which can be signed and has stacks, but little else. */
json_object *baseline_entry_report(json_object *entry);

/* An order among one bug's entries. Those of old reports come last. */
int baseline_entry_compare(json_object *a, json_object *b);
