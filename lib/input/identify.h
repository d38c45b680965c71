/* Says what a file is, from its first bytes. */
#pragma once

#include "lib/base/error.h"

enum { IDENTIFY_HEAD_SIZE = 512 };

enum format_kind {
    FORMAT_UNKNOWN,
    FORMAT_EMPTY,
    FORMAT_TEXT,
    FORMAT_PROGRAM,
    FORMAT_DUMP,
    FORMAT_ARCHIVE,
    FORMAT_INDEXED_ARCHIVE, /* it cannot be read front to back */
    FORMAT_WRAPPER,         /* one stream, which only libarchive unwraps */
    FORMAT_UNREADABLE,      /* it could hold a core, but nothing here opens it */
};

struct format {
    enum format_kind kind;
    const char *description;
};

struct format identify_format(const uint8_t *head, size_t size);

/* For what is no ELF file. Sets the error, and returns false. */
bool identify_other_format(const uint8_t *head, size_t size, struct inquest_error *error);
