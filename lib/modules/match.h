/* Decides whether a file is the very build that a process had loaded. */
#pragma once

#include "lib/modules/module.h"

struct match {
    const char *evidence;  /* "build-id", "bytes" or "layout"; NULL if it is another build */
    const char *objection; /* without evidence: why not, to follow the file's name */
    const char *doubt; /* with evidence that another build could also give: why there is no more */
    uint64_t bias;
};

struct match module_match(struct snapshot *snapshot, const struct module *module,
                          const struct elf_file *file);
