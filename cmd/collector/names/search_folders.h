/* Keeps the store's links in step with the files in the search folders. */
#pragma once

#include "cmd/collector/names/names.h"

/* What the last walk saw, so that a file is parsed again only when it has changed. */
struct folder_index {
    struct table files; /* by a hash of the path and change time; each is a struct build_file */
};

/* For the finder's thread. With no search folders, it removes the links of an earlier run. */
void folder_index_update(struct folder_index *index, struct names *names);
void folder_index_deinit(struct folder_index *index);
