/* The part of a report that may leave the host, by a list of the fields that may. A field that is
 * not on the list stays behind, at any depth. */
#pragma once

#include "report/json_value.h"

/* Well within a collector's limit, so that a report is never refused because of its values. */
enum { MAX_SHARED_VALUES_SIZE = 4 << 20 };

/* What leaves only on request. A privileged process's never does. */
struct share_options {
    bool with_arguments; /* the command line */
    bool with_values;    /* the frames' variables */
    size_t values_size;  /* roughly in bytes, if less than the most; later frames go without */
    /* For an upload to add: those of the hook's setting, and then those of options, a line each. */
    const char *set_labels, *labels;
};

/* A new object, whose members may be the report's own: replace them, never change them. NULL when
 * out of memory. */
json_object *report_shareable(json_object *report, struct share_options options);
