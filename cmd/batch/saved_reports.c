#include "cmd/batch/saved_reports.h"

#include "cmd/common/messages.h"
#include "cmd/common/peek.h"
#include "cmd/upload/upload.h"
#include "lib/elf/own_build.h"
#include "lib/input/identify.h"
#include "report/json_read.h"

#include <ctype.h>
#include <fts.h>
#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <string.h>
#include <xxhash.h>

static const char STAMP_KEY[] = "made_from";

/* The device is left out, since each machine numbers a shared file system in its own way. */
uint64_t file_version_digest(const struct stat *status)
{
    int64_t facts[] = {(int64_t)status->st_ino, status->st_size,        status->st_mtim.tv_sec,
                       status->st_mtim.tv_nsec, status->st_ctim.tv_sec, status->st_ctim.tv_nsec};
    return XXH3_64bits(facts, sizeof facts);
}

static uint64_t add_text(uint64_t digest, const char *text)
{
    return XXH3_64bits_withSeed(text, text ? strlen(text) : 0, digest);
}

__attribute__((format(printf, 2, 3))) static uint64_t add_file(uint64_t digest, const char *format,
                                                               ...)
{
    char path[PATH_MAX];
    struct stat status;
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);
    return add_text(digest ^ (stat(path, &status) == 0 ? file_version_digest(&status) : 0), path);
}

/* Adds a binary, and the places beside it where its debug information could appear. */
static uint64_t add_binary(uint64_t digest, const char *root, const char *path)
{
    const char *name = basename(path);

    digest = add_file(digest, "%s%s", root, path);
    digest = add_file(digest, "%s%s.debug", root, path);
    digest = add_file(digest, "%s%s.dwp", root, path);
    digest = add_file(digest, "%s%.*s.debug", root, (int)(name - path), path);
    return add_file(digest, "%s/usr/lib/debug%s.debug", root, path);
}

/* Cores and outputs come and go in a search folder without changing any answer. */
static bool may_hold_code(const char *path)
{
    uint8_t head[IDENTIFY_HEAD_SIZE];
    enum format_kind kind = identify_format(head, peek_file(path, head, sizeof head)).kind;

    return kind == FORMAT_PROGRAM || kind == FORMAT_INDEXED_ARCHIVE;
}

/* A sum, since the order of a folder's entries is not fixed. */
static uint64_t folder_digest(const char *folder)
{
    FTS *walk = fts_open((char *[]){(char *)folder, NULL},
                         FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT, NULL);
    uint64_t sum = 0;

    if (!walk)
        return 0;
    for (FTSENT *entry; (entry = fts_read(walk));)
        if (may_hold_code(entry->fts_path))
            sum += add_file(0, "%s", entry->fts_path);
    fts_close(walk);
    return sum;
}

uint64_t settings_digest(const struct analysis *analysis)
{
    const struct inquest_options *options = &analysis->options;
    CLEANUP(arena_deinit) struct arena arena = {0};
    uint64_t digest = add_text(analysis->values, own_build_id(&arena));

    digest = add_text(digest, options->sysroot);
    digest = add_text(digest, getenv("DEBUGINFOD_URLS"));
    digest = add_text(digest, getenv("TZ"));
    ARRAY_FOR_EACH (binary, &analysis->searched.binaries)
        digest = add_text(digest ^ (*binary)->file.digest, (*binary)->file.path);
    if (options->executable)
        digest = add_binary(digest, "", options->executable);
    for (const char *const *folder = options->search; folder && *folder; folder++)
        digest = add_text(digest ^ folder_digest(*folder), *folder);
    return digest;
}

static json_object *stamp_for(json_object *report, const struct report_origin *origin)
{
    json_object *modules = json_get(report, "modules");
    const char *root = origin->sysroot ? origin->sysroot : "";
    uint64_t digest = origin->digest;

    JSON_FOR_EACH (module, modules) {
        const char *build_id = json_get_text_or(module, "build_id", "");
        digest = add_binary(digest, root, json_get_text_or(module, "path", ""));
        if (strlen(build_id) > 2)
            digest = add_file(digest, "%s/usr/lib/debug/.build-id/%.2s/%s.debug", root, build_id,
                              build_id + 2);
    }
    return json_address(digest);
}

/* After these warnings, another try can do better though none of the stamped files has changed. */
static bool is_worth_another_try(json_object *report)
{
    static const char *const codes[] = {"debuginfod-timeout", "missing-debug-file",
                                        "damaged-file",       "debug-file-mismatch",
                                        "unreadable-file",    "page-dropped"};
    json_object *warnings = json_get(report, "warnings");

    JSON_FOR_EACH (warning, warnings)
        for (size_t i = 0; i < LENGTH(codes); i++)
            if (strcmp(json_get_text_or(warning, "code", ""), codes[i]) == 0)
                return true;
    return false;
}

void saved_report_unstamp(json_object *report)
{
    json_object_object_del(report, STAMP_KEY);
}

/* The name is for people, and the hash keeps two paths apart. `id` is NULL for the latest crash at
 * a path, and else that of an earlier one. */
static const char *saved_report_path(const struct findings *findings, const char *path,
                                     const struct report_origin *origin, const char *id,
                                     char buffer[PATH_MAX])
{
    uint64_t place = add_text(origin ? origin->place : 0, path);
    char name[101];

    snprintf(name, sizeof name, "%s", basename(path));
    for (char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at) && (at == name || !strchr(".-", *at)))
            *at = '_';
    snprintf(buffer, PATH_MAX, "%s/%s.%016" PRIx64 ".json", findings->out_folder, name,
             id ? add_text(place, id) : place);
    return buffer;
}

json_object *saved_report_read(const struct findings *findings, const char *path,
                               const struct report_origin *origin)
{
    struct inquest_error ignored;
    char saved_path[PATH_MAX];

    if (!findings->out_folder)
        return NULL;
    AUTO_JSON json_object *report =
        json_read_file(saved_report_path(findings, path, origin, NULL, saved_path), &ignored);
    if (!report_check(report, &ignored) || is_worth_another_try(report))
        return NULL;
    AUTO_JSON json_object *stamp = stamp_for(report, origin);
    if (!stamp || !json_object_equal(stamp, json_get(report, STAMP_KEY)))
        return NULL;
    saved_report_unstamp(report);
    return json_object_get(report);
}

/* Another crash may have had this path before, as each does that is written to ./core. */
static bool move_earlier_report_aside(const struct findings *findings, json_object *report,
                                      const char *path, const struct report_origin *origin)
{
    struct inquest_error ignored;
    char latest[PATH_MAX], aside[PATH_MAX];
    AUTO_JSON json_object *earlier =
        json_read_file(saved_report_path(findings, path, origin, NULL, latest), &ignored);
    const char *id = json_get_text(earlier, "id");

    if (!id || strcmp(id, json_get_text_or(report, "id", "")) == 0 ||
        rename(latest, saved_report_path(findings, path, origin, id, aside)) == 0)
        return true;
    complain("cannot keep the earlier report %s: %m", latest);
    return false;
}

bool saved_report_keep(const struct findings *findings, json_object *report, const char *path,
                       const struct report_origin *origin)
{
    CLEANUP(output_deinit) struct output output = {0};
    char saved_path[PATH_MAX];

    if (!findings->out_folder)
        return true;
    if (!move_earlier_report_aside(findings, report, path, origin) ||
        !output_open(&output, saved_report_path(findings, path, origin, NULL, saved_path),
                     FILE_PRIVATE))
        return false;
    if (origin && origin->digest)
        json_set(report, STAMP_KEY, stamp_for(report, origin));
    json_write(output.stream, report);
    saved_report_unstamp(report);
    return output_commit(&output);
}

bool saved_report_spool(const struct findings *findings, json_object *report)
{
    return !findings->upload.url || json_get(report, "expected") ||
           upload_spool_report(&findings->upload, report);
}

bool saved_report_write(const struct findings *findings, json_object *report, const char *path,
                        const struct report_origin *origin)
{
    return saved_report_keep(findings, report, path, origin) &&
           saved_report_spool(findings, report);
}
