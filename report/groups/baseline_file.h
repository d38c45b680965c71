/* A baseline on disk: the short file that --write-baseline makes, or a whole summary. */
#pragma once

#include "report/groups/summary.h"
#include "report/rules.h"

#include <stdio.h>

enum { BASELINE_VERSION = 2 };

/* Rules that are newer than the file are applied to it, so that its bugs do not look new. */
bool baseline_read(struct baseline *baseline, const char *path, const struct rules *rules,
                   struct inquest_error *error);
void baseline_deinit(struct baseline *baseline);

struct baseline_update {
    const struct tally *tally; /* which kept its baseline entries */
    json_object *summary;      /* the tally's */
    /* What is being replaced, if anything. A bug that it has is written as it stood there, and is
     * dropped only if everything was looked at. */
    const struct baseline *earlier;
    size_t unseen; /* baseline_write() counts the bugs that it kept for that reason */
};

/* False when out of memory. */
bool baseline_write(FILE *out, struct baseline_update *update);
