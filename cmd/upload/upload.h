/* How a command uploads a report. The command writes it to the spool (spool.h) and runs the
 * uploader (upload_main.c), a program of its own, so that no network code is loaded beside a core.
 * That takes each report from the spool (uploader.h), POSTs it (connection.h), and removes it if
 * the response (response.h) acknowledges it. */
#pragma once

#include "lib/inquest.h"
#include "report/json_value.h"

struct upload_options;

/* Puts the report on the disk, to be sent later. If that fills the spool, some are sent now. Only
 * if none can be are reports dropped, which is an INQUEST_ERROR_LIMIT. */
bool upload_add_to_spool(const struct upload_options *options, json_object *report,
                         struct inquest_error *error);
/* The same, and says what went wrong. A lack of room is no reason to stop analysing, so that is
 * left for upload_flush() to fail on. */
bool upload_spool_report(const struct upload_options *options, json_object *report);
/* Sends all that waits, with the full time-out: for a command that runs in the background. */
void upload_run_uploader(const struct upload_options *options);
/* Tries for a few seconds to send all that waits, and says what is left. False if
 * upload_spool_report() lost a report for want of room. */
bool upload_flush(const struct upload_options *options);
/* upload_spool_report(), then upload_flush(). False if a report was lost. */
bool upload_report(const struct upload_options *options, json_object *report);
