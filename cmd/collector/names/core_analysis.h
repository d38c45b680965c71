/* What inquest-parse does with a slim core that a host has sent for a report. */
#pragma once

#include "cmd/symbols/build_file.h"
#include "lib/base/buffer.h"

/* Is it this crash's core, and of a process with no privileges? Sets its program's build-id, or
 * leaves that empty. */
bool core_check(json_object *report, const struct buffer *core, struct inquest_session *session,
                build_id_string program, struct inquest_error *error);

/* Analyses the core with the collector's files, and copies into the report the parts that are at
 * least as good as the report's. True if the report may have changed. */
bool core_analyse_again(json_object *report, const struct buffer *core,
                        struct inquest_session *session);
