/* When a summary's groups were seen, and how many copies of their cores came in. */
#pragma once

#include "report/render/phrases.h"

/* "seen 2026-01-01 00:00 to 2026-03-02 10:15 UTC; 2 copies not counted". Empty if there is nothing
 * to say, as for what inquest has only just watched. */
struct sentence group_history(json_object *group);

size_t summary_count_copies(json_object *summary);
