/* What a program's or a library's file says of how it must be watched. */
#pragma once

#include "cmd/run/code_sites.h"
#include "lib/process/maps.h"

#include <stdio.h>
#include <sys/stat.h>
#include <sys/types.h>

enum file_mark {
    MAY_TRACE = 1,
    SANITIZED = 2,
    HOLDS_SANITIZER = 4, /* the runtime itself is in this file */
    MINIMAL_SANITIZER = 8,
    WRITTEN_IN_GO = 16,
    LOADS_LIBRARIES = 32,
    HAS_LOADER = 64,
    HOLDS_LIBC = 128,
};

struct file_traits {
    unsigned marks;
    struct code_sites sites;
};

/* `name` is the file's own, without a folder. The result is kept for as long as the file is the
 * same. */
struct file_traits file_traits_of(const char *path, const char *name, const struct stat *status);

bool name_is_sanitizer(const char *name);

/* Reads on in a process's "maps", which may be NULL, to the next code that is from a file. */
bool read_code_mapping(FILE *maps, struct mapping *mapping);
/* `program` is the path of what the process runs. Zeros if the file is not to be had. */
struct file_traits file_traits_of_mapping(pid_t pid, const char *program,
                                          const struct mapping *mapping);
/* Those of the file whose code is at the address. */
unsigned file_marks_at(pid_t pid, uint64_t address);
