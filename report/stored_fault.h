/* Gives a stored report as much of its fault's trail as the code and the registers show. */
#pragma once

#include "lib/inquest.h"
#include "report/json_value.h"

/* `has_new_names` says that the report has just gained names. If it has not, and the core showed no
 * trail, none is sought. True if the report has changed. */
bool report_follow_fault(json_object *report, struct inquest_session *session, bool has_new_names);

/* Could the binary of this module, whose frames have their names, still give it a trail? */
bool report_fault_needs_code(json_object *report, json_object *module);
