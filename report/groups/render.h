/* A summary of crash groups, in each of the forms that people and CI systems read. */
#pragma once

#include "report/render/phrases.h"
#include "report/render/terminal.h"

#include <string.h>

void summary_write_table(const struct terminal *terminal, json_object *summary);
void summary_write_junit(FILE *out, json_object *summary);
void summary_write_markdown(FILE *out, json_object *summary);
void summary_write_html(FILE *out, json_object *summary);

/* "12 crashes in 3 groups (1 new); 2 failures; 4 other files passed over" */
struct sentence summary_headline(json_object *summary);

static inline const char *group_title(json_object *group)
{
    return json_get_text_or(json_get(group, "signature"), "title", "");
}

static inline const char *group_hash(json_object *group)
{
    return json_get_text_or(json_get(group, "signature"), "hash", "");
}

static inline bool group_has_status(json_object *group, const char *status)
{
    return strcmp(json_get_text_or(group, "status", ""), status) == 0;
}

/* Does it fail a gate? Without a baseline, every group does. */
static inline bool group_is_new(json_object *group)
{
    return !json_get(group, "status") || group_has_status(group, "new") ||
           group_has_status(group, "unsure");
}

/* The verdict and the crashed stack of a group's example, as plain text. The caller frees it. */
char *group_example_text(json_object *group);
