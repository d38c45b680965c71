/* A user's rules file, as --rules names it. docs/grouping.md describes the format. */
#pragma once

#include "lib/base/array.h"
#include "lib/inquest.h"
#include "report/json_value.h"

enum rule_subject { RULE_FUNCTION, RULE_FILE, RULE_MODULE, RULE_TEST, RULE_PROGRAM, RULE_TITLE };

/* A zeroed one has no rules. Once read, it may be used from several threads. */
struct rules {
    ARRAY(struct rule_line {
        enum rule_subject subject;
        char *pattern;
    })
    skips, expectations;
};

/* Adds a file's rules. The error names the first wrong line. */
bool rules_read(struct rules *rules, const char *path, struct inquest_error *error);
void rules_deinit(struct rules *rules);

/* Marks the frames that the rules skip, and signs the report again if there are any. The marks are
 * part of the report, so whoever signs it later gets the same signature without the rules. */
void rules_apply(const struct rules *rules, json_object *report);

/* What an `expect` rule is matched against. Any may be NULL. */
struct crash_names {
    const char *test, *program, *title;
};

/* The first rule that expects the crash, as it is written, for the caller to free; or NULL. */
char *rules_expectation(const struct rules *rules, struct crash_names names);
/* Sets the report's `expected`. Unlike a frame's `skipped`, it is removed if no rule matches any
 * more. */
void rules_mark_expected(const struct rules *rules, json_object *report);

/* Equal for rules that say the same, in any order; 0 if there are none. */
uint64_t rules_digest(const struct rules *rules);
