/* Arm's exception tables, .ARM.exidx and .ARM.extab. They describe a function's body only: in a
 * prologue or an epilogue they are wrong. */
#pragma once

#include "lib/elf/elf_file.h"
#include "lib/unwind/row.h"

/* False if there is no entry for the link-time address, or the entry refuses to unwind. */
bool exidx_row(const struct elf_file *file, uint64_t address, struct row *row);
