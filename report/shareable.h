/* The part of a report that may leave the host, by a list of the fields that may. A field that is
 * not on the list stays behind, at any depth. */
#pragma once

#include "report/json_value.h"

/* Each level allows all that the one before it does. */
enum share_level {
    SHARE_PRIVILEGED,     /* nothing that was read from the process's registers or data */
    SHARE_ORDINARY,       /* registers, the fault's address and the last words too */
    SHARE_WITH_ARGUMENTS, /* the command line too */
};

/* SHARE_PRIVILEGED for a privileged process, whatever is asked for. */
enum share_level share_level_of(json_object *report, bool with_arguments);

/* A new object, whose members may be the report's own: replace them, never change them. NULL when
 * out of memory. */
json_object *report_shareable(json_object *report, enum share_level level);
