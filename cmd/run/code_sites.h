/* The places in a file's code where a breakpoint tells the tracer what it must know. They are found
 * without symbols, and only in x86-64 code. */
#pragma once

#include "lib/elf/elf_file.h"

enum site_kind {
    SITE_WRITE = 1,  /* a sanitizer is about to print */
    SITE_CLONE = 2,  /* a sanitizer may be about to check for leaks */
    SITE_PTRACE = 4, /* the C library is about to call ptrace */
    SITE_LOADER = 8, /* the loader has changed its list of libraries, or is about to */
    SITES_OF_SANITIZER = SITE_WRITE | SITE_CLONE,
};

/* For a system call, the site is the instruction that puts the call's number in a register, since
 * the tracer can do that in its place. For the loader, it is a `ret` with padding after it. */
struct code_site {
    uint64_t offset; /* in the file */
    enum site_kind kind;
    uint8_t first_byte, size;
    uint8_t target; /* the register, as instructions number it */
    uint32_t number;
};

enum { MAX_SITES = 8 };

struct code_sites {
    struct code_site items[MAX_SITES];
    size_t count;
};

void code_sites_find(const struct elf_file *file, unsigned kinds, struct code_sites *sites);
