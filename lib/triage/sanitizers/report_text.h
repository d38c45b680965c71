/* The text of a sanitizer's report. */
#pragma once

#include "lib/triage/triage.h"

/* Sets the verdict's message, detail, recorded stacks and dying frames from the last finding in the
 * text. Returns the sanitizer's name, or NULL if there is no finding. */
const char *sanitizer_report_read(struct triage *triage, const char *report);

/* ThreadSanitizer keeps no text, but it has a description of the finding while it aborts. This
 * makes from that as much of the text as tells one bug from another. NULL if there is none. */
const char *thread_sanitizer_report(struct triage *triage);
