/* A summary of crash groups, in each of the forms that people and CI systems read. */
#pragma once

#include "report/groups/group.h"
#include "report/render/phrases.h"
#include "report/render/terminal.h"

void summary_write_table(const struct terminal *terminal, json_object *summary);
void summary_write_junit(FILE *out, json_object *summary);
void summary_write_markdown(FILE *out, json_object *summary);
void summary_write_html(FILE *out, json_object *summary);
/* For GitHub Actions. `workspace` is the top of the repository. */
void summary_write_annotations(FILE *out, json_object *summary, const char *workspace);

/* "12 crashes in 3 groups (1 new); 2 failures; 4 other files passed over" */
struct sentence summary_headline(json_object *summary);

/* The verdict and the crashed stack of a group's example, as plain text. The caller frees it. */
char *group_example_text(json_object *group);
