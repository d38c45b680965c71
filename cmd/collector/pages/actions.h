/* The forms that change things, which handlers/changes.c takes. A visitor who may make no changes
 * is shown only what others have decided. */
#pragma once

#include "cmd/collector/pages/pages.h"

/* The state, the note and the merged groups. */
void actions_write_for_group(FILE *out, json_object *group, const struct visitor *visitor);
void actions_write_report_deletion(FILE *out, json_object *occurrence,
                                   const struct visitor *visitor);
void actions_write_host_deletion(FILE *out, const char *host, const struct visitor *visitor);
