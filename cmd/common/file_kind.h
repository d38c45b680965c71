/* What an existing file holds, as far as that decides whether an output may replace it. */
#pragma once

enum file_kind {
    KIND_NOTHING, /* no file, an empty one, a device or a pipe */
    KIND_TEXT,    /* text that is none of the following */
    KIND_REPORT_TEXT,
    KIND_LOOKUP,       /* as text or JSON */
    KIND_SUMMARY_TEXT, /* a table, JUnit XML, Markdown or HTML */
    KIND_SUMMARY,
    KIND_SHARD_SUMMARY,
    KIND_REPORT,
    KIND_REPORTS,
    KIND_SLIM_CORE,
    KIND_APPORT_CRASH,
    KIND_KEY,
    KIND_SCRIPT,
    KIND_BINARY,
    KIND_UNREADABLE,
};

enum file_kind file_kind_of(const char *path);

/* What follows "it is": "a stored report". */
const char *file_kind_name(enum file_kind kind);
