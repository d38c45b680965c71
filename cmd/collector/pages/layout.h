/* What the pages share: their header, and the way they write numbers, times and versions. */
#pragma once

#include "cmd/collector/database/reader.h"
#include "cmd/collector/partial_report.h"
#include "report/render/html.h"

#define STYLE_URL "/style.css"

/* End with html_end_page(). `query` fills the search box, and may be NULL. */
void layout_begin(FILE *out, const char *title, const struct list_query *query);
void layout_write_error(FILE *out, const char *title, const char *message);
void layout_write_report(FILE *out, const struct partial_report *report);
void layout_write_style(FILE *out);
void layout_write_icon(FILE *out);

struct short_text {
    char text[64];
};

/* "1,234" */
struct short_text format_number(int64_t number);
/* "1 crash", "1,234 crashes" */
struct short_text format_count(int64_t number, const char *one, const char *many);

enum time_style { TIME_DAY, TIME_HOUR, TIME_FULL, TIME_ISO };

/* In UTC. */
struct short_text format_time(int64_t time, enum time_style style);

/* "3 hours ago", with the date on hovering. */
void layout_write_age(FILE *out, int64_t when);
/* A build-id is cut short. */
void layout_write_version(FILE *out, const char *version);

/* "/groups/HASH" */
struct short_text group_path(const char *hash);

/* For a list that is not empty. `one` and `many` name what it holds. */
void layout_write_pager(FILE *out, const struct list_query *query, int64_t total, const char *one,
                        const char *many);
