/* What inquest-examine wrote: a report on one line, and then perhaps a slim core. */
#pragma once

#include "lib/base/buffer.h"
#include "report/json_value.h"

struct examiner_result {
    json_object *report; /* NULL if the core gave none; then the crash's `no_core` says why */
    struct buffer slim;
    json_object *unindexed; /* see hook_indexes_suggest() */
};

/* The slim core is taken only if the output `is_whole`; then `output` is left empty. */
void examiner_result_parse(struct examiner_result *result, struct buffer *output, bool is_whole);
void examiner_result_deinit(struct examiner_result *result);
