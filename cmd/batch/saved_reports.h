/* The reports that --out saves, one for each crash, and reads back in a later run. Each is stamped
 * with a digest of all that it was made from, and is read back only while that stays the same. */
#pragma once

#include "cmd/analyze/analysis.h"
#include "cmd/batch/findings.h"

#include <sys/stat.h>

struct report_origin {
    uint64_t place;  /* tells apart several reports from one path */
    uint64_t digest; /* of the core's file and the settings; 0 if it is not to be read back */
    const char *sysroot;
};

/* Changes whenever the file is written or replaced. */
uint64_t file_version_digest(const struct stat *status);
/* Of this program, the options, and the binaries in the search paths. */
uint64_t settings_digest(const struct analysis *analysis);

/* Saves a report under --out. `origin` may be NULL. */
bool saved_report_keep(const struct findings *findings, json_object *report, const char *path,
                       const struct report_origin *origin);
/* Spools it for --upload, unless the crash was expected. */
bool saved_report_spool(const struct findings *findings, json_object *report);
/* Does both. */
bool saved_report_write(const struct findings *findings, json_object *report, const char *path,
                        const struct report_origin *origin);

/* The report that an earlier run made of the very same files, or NULL. */
json_object *saved_report_read(const struct findings *findings, const char *path,
                               const struct report_origin *origin);

void saved_report_unstamp(json_object *report);
