/* Gives a stored report the names that its binaries could not, from its build-ids and offsets. */
#pragma once

#include "lib/inquest.h"
#include "report/json_value.h"

/* A module's frames change only if better files are found than the report had. True if the report
 * has changed. */
bool report_resymbolize(json_object *report, struct inquest_session *session);

/* Did the report need files of this module that it did not get? */
bool report_lacks_files_of(json_object *report, json_object *module);

/* How much of a report is named: of two with the same id, the one with more is the better. */
int64_t report_richness(json_object *report);
int64_t thread_richness(json_object *thread);
