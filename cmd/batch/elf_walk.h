/* Finds the programs, libraries and debug files in files, folders, archives and packages. A program
 * that calls this links with libarchive. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

struct found_elf {
    const char *path; /* such as "app.deb:data.tar.xz:./usr/bin/app" */
    /* A plain file that holds just its bytes, decompressed. Use pread() or mmap(); to keep it
     * beyond the call, dup() it. */
    int fd;
    uint64_t size;
    time_t modified;
};

struct elf_walk {
    void *context;
    /* False ends the walk. Cores, object files and kernel modules are not offered. */
    bool (*visit)(void *context, const struct found_elf *file);
    /* Told of what could not be read, and may hold such a file. The walk goes on. */
    void (*fail)(void *context, const char *path, const char *reason);
};

/* `path` is "-" for standard input. Folders are walked in the order of their names, and links in
 * them are followed only to files. False if `visit` ended the walk. */
bool elf_walk(const struct elf_walk *walk, const char *path);
