/* Is a source file the one that was compiled? */
#pragma once

#include "lib/frames/symbolize.h"

/* A location at some place in the code, and a file that may be its source. */
struct source_candidate {
    const char *path;
    unsigned line;
    int fd;
    bool is_at_exact_path;
};

enum inquest_source_evidence source_match(struct code_place place,
                                          const struct source_candidate *candidate);
