/* What an existing file holds, as far as the commands need to know. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum file_kind {
    KIND_NOTHING, /* no file, an empty one, a device or a pipe */
    KIND_TEXT,    /* text that is none of the following */
    KIND_REPORT_TEXT,
    KIND_LOOKUP,       /* as text or JSON */
    KIND_SUMMARY_TEXT, /* a table, JUnit XML, Markdown or HTML */
    KIND_SUMMARY,
    KIND_SHARD_SUMMARY,
    KIND_BASELINE, /* as --write-baseline makes it */
    KIND_REPORT,
    KIND_REPORTS,
    KIND_SLIM_CORE,
    KIND_BINARY,
    KIND_UNREADABLE,
};

enum file_kind file_kind_of(const char *path);

/* Is this the start of an ELF executable or shared library? */
bool is_program_header(const uint8_t *head, size_t size);

/* A phrase to follow "it is", such as "a stored report". */
const char *file_kind_name(enum file_kind kind);
