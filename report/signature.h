/* What names a bug. It is worked out from the report alone, so that a stored report which gains
 * names can be given its new one. docs/grouping.md says what goes in; any change needs a new
 * version.
 */
#pragma once

#include "report/json_value.h"

enum { SIGNATURE_VERSION = 2 };

/* Sets, or replaces, the report's `signature`. */
void report_sign(json_object *report);
