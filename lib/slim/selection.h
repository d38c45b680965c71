/* Which memory a slim core keeps. */
#pragma once

#include "lib/frames/model.h"

struct span {
    uint64_t start, end;
};

struct selection {
    ARRAY(struct span) spans;    /* not all of it need be dumped */
    ARRAY(char *) library_paths; /* as the dynamic linker lists them */
    bool failed;                 /* out of memory */
};

/* The spans are sorted by address, and do not overlap. */
void selection_init(struct selection *selection, struct frame_model *model);
void selection_deinit(struct selection *selection);

/* For the parts of selection_init(). Whatever they read is kept too. */
void selection_keep(struct selection *selection, uint64_t start, uint64_t end);
void selection_add_for_debugger(struct selection *selection, struct module_map *map);
