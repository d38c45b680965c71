/* What names a bug. It is worked out from the report alone, so that a stored report which gains
 * names can be given its new one. docs/grouping.md says what goes in; any change needs a new
 * version.
 */
#pragma once

#include "report/json_value.h"

enum { SIGNATURE_VERSION = 2 };

/* Sets, or replaces, the report's `signature`. */
void report_sign(json_object *report);
/* Puts in the signature what signing again needs of the report's `detail`, before that is withheld.
 */
void signature_keep_detail(json_object *signature, json_object *report);

/* The crash's `deadlock`, if the report is signed by that; else NULL. */
json_object *report_signed_deadlock(json_object *report);
/* Is the cause one that the processor raised? */
bool cause_is_fault(const char *cause);
