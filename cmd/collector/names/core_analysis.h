/* What inquest-parse does with a slim core that a host has sent for a report. */
#pragma once

#include "cmd/symbols/build_file.h"
#include "lib/base/buffer.h"

/* Is it this crash's core, and of a process with no privileges? Sets its program's build-id, or
 * leaves that empty. */
bool core_check(json_object *report, const struct buffer *core, struct inquest_session *session,
                build_id_string program, struct inquest_error *error);

/* Gives the report what the core shows with the collector's files, wherever that is no less than
 * the report has. True if the report may have changed. */
bool core_analyse_again(json_object *report, const struct buffer *core,
                        struct inquest_session *session);
