/* Is a source file the one that was compiled? */
#pragma once

#include "lib/frames/symbolize.h"

enum source_match {
    SOURCE_DIFFERS, /* or nothing speaks for it */
    SOURCE_FITS,    /* but an edit could have gone unnoticed */
    SOURCE_IS_SAME,
};

/* A location at some place in the code, and a file that may be its source. */
struct source_candidate {
    const char *path;
    unsigned line;
    int fd;
    bool is_at_exact_path;
};

enum source_match source_match(struct code_place place, const struct source_candidate *candidate);
