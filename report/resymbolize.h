/* Gives a stored report the names that its binaries could not, from its build-ids and offsets. */
#pragma once

#include "lib/inquest.h"
#include "report/json_value.h"

/* A module's frames change only if better files are found than the report had. */
void report_resymbolize(json_object *report, struct inquest_session *session);

/* How much of a report is named: of two with the same id, the one with more is the better. */
int64_t report_richness(json_object *report);
int64_t thread_richness(json_object *thread);
