/* Crashes over time, as bars in inline SVG. */
#pragma once

#include "report/json_value.h"

enum plot_span { PLOT_HOURS = 3600, PLOT_DAYS = 86400 };

/* `counts` ends with the present hour or day. */
void plot_write_bars(FILE *out, json_object *counts, enum plot_span span);
/* The same, with a caption, its peak and its time axis. */
void plot_write_figure(FILE *out, json_object *counts, enum plot_span span);
