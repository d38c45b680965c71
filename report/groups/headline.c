/* The one line that sums up a summary, which every form of it shows. */
#include "report/groups/expected.h"
#include "report/groups/history.h"
#include "report/groups/render.h"
#include "report/groups/summary.h"

#include <inttypes.h>

static const char *plural(int64_t count, const char *ending)
{
    return count == 1 ? "" : ending;
}

static void write_headline(FILE *out, json_object *summary)
{
    int64_t crashes = summary_count(summary, NULL), fresh = summary_count(summary, "new"),
            known = summary_count(summary, "known"), gone = summary_count(summary, "gone"),
            unchecked = summary_count(summary, "unchecked"),
            unsure = summary_count(summary, "unsure");
    int64_t groups = (int64_t)json_count(json_get(summary, "groups")) - gone - unchecked,
            others = json_get_number(summary, "passed_over"),
            expected = summary_count_expected(summary);

    if (crashes)
        fprintf(out, "%" PRId64 " crash%s in %" PRId64 " group%s", crashes, plural(crashes, "es"),
                groups, plural(groups, "s"));
    else if (expected && summary_is_complete(summary))
        fputs("No unexpected crashes", out);
    else
        fputs(summary_is_complete(summary)      ? "No crashes"
              : summary_found_no_cores(summary) ? "No cores were found"
                                                : "Incomplete: no crash was reported",
              out);
    if (fresh || unsure || known || gone || unchecked) {
        fprintf(out, " (%" PRId64 " new, ", fresh);
        if (unsure)
            fprintf(out, "%" PRId64 " unsure, ", unsure);
        fprintf(out, "%" PRId64 " known, %" PRId64 " %s)", known, gone + unchecked,
                unchecked ? "unchecked" : "gone");
    }
    if (expected)
        fprintf(out, "; %" PRId64 " expected", expected);
    summary_count_gaps(out, summary);
    size_t copies = summary_count_copies(summary);
    if (copies)
        fprintf(out, "; %zu cop%s not counted", copies, copies == 1 ? "y" : "ies");
    if (others)
        fprintf(out, "; %" PRId64 " other file%s passed over", others, plural(others, "s"));
}

struct sentence summary_headline(json_object *summary)
{
    struct sentence headline = {""};
    FILE *out = fmemopen(headline.text, sizeof headline.text, "w");

    if (out) {
        write_headline(out, summary);
        fclose(out);
    }
    return headline;
}
