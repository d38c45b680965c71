/* Which memory a slim core keeps. */
#pragma once

#include "lib/api/handles.h"

struct span {
    uint64_t start, end;
};

struct selection {
    ARRAY(struct span) spans; /* by address, and apart; not all of it need be dumped */
    bool failed;              /* out of memory */
};

/* The caller frees the spans. */
void selection_init(struct selection *selection, struct inquest_process *process);

/* The environment strings at the top of the first stack; empty if there is no such stack. */
struct span environment_span(struct module_map *map);
