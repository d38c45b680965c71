/* Reads a core's PT_NOTE segments into its snapshot. */
#pragma once

#include "lib/process/snapshot.h"

#include <xxhash.h>

struct note_reader {
    struct snapshot *snapshot;
    struct inquest_error *error;
    XXH3_state_t *hash; /* is given every byte */
    bool incomplete;    /* some were damaged or cut off */
};

bool note_reader_run(struct note_reader *reader);
