#include "cmd/saved_reports.h"

#include "report/stored.h"

#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <xxhash.h>

/* The name is for people, and the hash keeps two paths apart. */
static const char *kept_path(const struct findings *findings, const char *path,
                             char buffer[PATH_MAX])
{
    char name[101];

    snprintf(name, sizeof name, "%s", basename(path));
    for (char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at) && (at == name || !strchr(".-", *at)))
            *at = '_';
    snprintf(buffer, PATH_MAX, "%s/%s.%016" PRIx64 ".json", findings->out_folder, name,
             (uint64_t)XXH3_64bits(path, strlen(path)));
    return buffer;
}

/* A kept report is given its core's time, so a core that has been replaced since is seen to be. */
json_object *findings_recall(const struct findings *findings, const char *path,
                             const struct timespec *changed)
{
    struct inquest_error ignored;
    char kept[PATH_MAX];
    struct stat status;

    if (!findings->out_folder || stat(kept_path(findings, path, kept), &status) != 0 ||
        status.st_mtim.tv_sec != changed->tv_sec || status.st_mtim.tv_nsec != changed->tv_nsec)
        return NULL;
    AUTO_JSON json_object *report = json_read_file(kept, &ignored);
    return report_check(report, &ignored) ? json_object_get(report) : NULL;
}

bool findings_keep(const struct findings *findings, json_object *report, const char *path,
                   const struct timespec *changed)
{
    CLEANUP(output_deinit) struct output output = {0};
    char kept[PATH_MAX];

    if (findings->out_folder) {
        if (!output_open(&output, kept_path(findings, path, kept), FILE_PRIVATE))
            return false;
        json_write(output.stream, report);
        if (changed && fflush(output.stream) == 0)
            futimens(fileno(output.stream), (struct timespec[]){{.tv_nsec = UTIME_OMIT}, *changed});
        if (!output_commit(&output))
            return false;
    }
    return !findings->delivery.url || delivery_spool(&findings->delivery, report);
}
