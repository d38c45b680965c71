/* The report for a person at a terminal. */
#pragma once

#include "lib/inquest.h"
#include "report/json_value.h"
#include "report/render/terminal.h"

struct text_options {
    struct inquest_session *sources; /* where to find source files; NULL for no excerpt */
    bool all_registers;
    bool all_frames; /* a managed runtime's own too */
    bool first_thread_only;
    bool wide; /* no name or path is shortened */
};

void report_write_text(const struct terminal *terminal, json_object *report,
                       const struct text_options *options);

/* For what lookup_build() gives. */
void lookup_write_text(const struct terminal *terminal, json_object *answers);
