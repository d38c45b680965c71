/* Compares a file with all that the core holds of a module, where no build-id can decide. */
#pragma once

#include "lib/modules/module.h"

enum byte_comparison {
    BYTES_DIFFER,
    BYTES_PATCHED,      /* a few differ, in pages that the process wrote to */
    BYTES_INCONCLUSIVE, /* none differ, but the code was not dumped */
    BYTES_IDENTICAL,
};

enum byte_comparison dumped_bytes_compare(struct snapshot *snapshot, const struct elf_file *file,
                                          uint64_t bias);
