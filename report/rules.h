/* A user's rules file, as --rules names it. docs/grouping.md describes the format. */
#pragma once

#include "lib/base/array.h"
#include "lib/inquest.h"
#include "report/json_value.h"

enum rule_subject { RULE_FUNCTION, RULE_FILE, RULE_MODULE };

/* A zeroed one has no rules. Once read, it may be used from several threads. */
struct rules {
    ARRAY(struct rule_line {
        enum rule_subject subject;
        char *pattern;
    })
    skips;
};

/* Adds a file's rules. The error names the first wrong line. */
bool rules_read(struct rules *rules, const char *path, struct inquest_error *error);
void rules_deinit(struct rules *rules);

/* Marks the frames that the rules skip, and signs the report again if there are any. The marks are
 * part of the report, so whoever signs it later gets the same signature without the rules. */
void rules_apply(const struct rules *rules, json_object *report);

/* Equal for rules that skip the same, in any order; 0 if there are none. */
uint64_t rules_digest(const struct rules *rules);
