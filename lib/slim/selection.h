/* Which memory a slim core keeps. */
#pragma once

#include "lib/api/handles.h"

struct span {
    uint64_t start, end;
};

struct selection {
    ARRAY(struct span) spans; /* not all of it need be dumped */
    bool failed;              /* out of memory */
};

/* The spans are by address, and apart. The caller frees them. */
void selection_init(struct selection *selection, struct inquest_process *process);

/* Where the environment's strings are: those that the process started with, and those that it has
 * set since. Make any selection first, since this reads memory. The caller frees the spans. */
void selection_init_environment(struct selection *selection, struct module_map *map);

/* For the parts of selection_init(). Whatever they read is kept too. */
void selection_keep(struct selection *selection, uint64_t start, uint64_t end);
void selection_add_for_debugger(struct selection *selection, struct module_map *map);
