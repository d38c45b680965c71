/* The text of a sanitizer's report. */
#pragma once

#include "lib/triage/triage.h"

/* Sets the verdict's message, detail and recorded stacks. Returns the sanitizer's name, or NULL if
 * the report has no SUMMARY line. */
const char *sanitizer_report_read(struct triage *triage, const char *report);
