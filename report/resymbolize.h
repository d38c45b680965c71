/* Gives a stored report the names that its binaries could not, from its build-ids and offsets. */
#pragma once

#include "lib/inquest.h"
#include "report/json_value.h"

/* A module's frames change only if better files are found than the report had. True if the report
 * has changed. */
bool report_resymbolize(json_object *report, struct inquest_session *session);
