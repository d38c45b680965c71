/* Pages, for batch and for the collector. They have no scripts and load nothing from elsewhere. */
#pragma once

#include "report/json_value.h"
#include "report/render/markup.h"

extern const char html_style[];

/* With no `style_url`, the style is in the page itself. */
void html_begin_page(FILE *out, const char *title, const char *style_url);
void html_end_page(FILE *out);

/* The verdict, the stacks, the registers and the modules, under a heading that the caller writes.
 */
void html_write_report(FILE *out, json_object *report);
