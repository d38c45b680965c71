#include "cmd/collector/pages/plot.h"

#include "cmd/collector/pages/layout.h"

#include <sys/param.h>

enum { PITCH = 10, WIDTH = 8, HEIGHT = 100, LOWEST = 10, EMPTY = 3 };

static int64_t peak_of(json_object *counts)
{
    int64_t peak = 0;

    JSON_FOR_EACH (count, counts)
        peak = MAX(peak, json_object_get_int64(count));
    return peak;
}

static struct short_text label_of(json_object *counts, size_t place, enum plot_span span)
{
    int64_t start = (time(NULL) / span - (int64_t)(json_count(counts) - 1 - place)) * span;

    return format_time(start, span == PLOT_DAYS ? TIME_DAY : TIME_HOUR);
}

void plot_write_bars(FILE *out, json_object *counts, enum plot_span span)
{
    long length = (long)json_count(counts);
    double peak = (double)peak_of(counts);

    markup(out,
           "<svg class=\"plot\" viewBox=\"0 0 %ld %ld\" preserveAspectRatio=\"none\" role=\"img\" "
           "aria-label=\"Crashes in the last %ld %s\">",
           length * PITCH, (long)HEIGHT, length, span == PLOT_DAYS ? "days" : "hours");
    for (long i = 0; i < length; i++) {
        int64_t count = json_object_get_int64(json_object_array_get_idx(counts, i));
        /* One crash must show beside a storm. */
        long height = count ? LOWEST + (long)((HEIGHT - LOWEST) * (double)count / peak) : EMPTY;
        markup(out, "<rect x=\"%ld\" y=\"%ld\" width=\"%ld\" height=\"%ld\"", i * PITCH,
               HEIGHT - height, (long)WIDTH, height);
        if (count)
            markup(out, "><title>%s: %s</title></rect>", label_of(counts, i, span).text,
                   format_count(count, "crash", "crashes").text);
        else
            markup(out, " class=\"none\"/>");
    }
    markup(out, "</svg>");
}

void plot_write_figure(FILE *out, json_object *counts, enum plot_span span)
{
    bool by_day = span == PLOT_DAYS;

    markup(out, "<figure><figcaption><b>Crashes %s</b><span>peak %s</span></figcaption>",
           by_day ? "a day" : "an hour", format_number(peak_of(counts)).text);
    plot_write_bars(out, counts, span);
    markup(out, "<div class=\"axis\"><span>%s</span><span>%s</span></div></figure>\n",
           label_of(counts, 0, span).text, by_day ? "today" : "now");
}
