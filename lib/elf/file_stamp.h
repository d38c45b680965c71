/* A file's stamp, from its status. */
#pragma once

#include "lib/base/clock.h"
#include "lib/elf/elf_file.h"

#include <sys/stat.h>

static inline struct file_stamp file_stamp_of(const struct stat *status)
{
    return (struct file_stamp){status->st_dev, status->st_ino, (uint64_t)status->st_size,
                               nanoseconds(status->st_mtim), nanoseconds(status->st_ctim)};
}
