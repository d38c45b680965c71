/* ABRT keeps each crash in a folder, with the core in `coredump` and each fact in a file. */
#include "cmd/analyze/origin/formats.h"
#include "lib/base/array.h"

#include <fnmatch.h>
#include <string.h>

enum record {
    TIME,
    HOST,
    KERNEL,
    SYSTEM,
    PACKAGE,
    PACKAGE_NAME,
    EPOCH,
    VERSION,
    RELEASE,
    ARCHITECTURE,
    RUNTIME,
    CONTAINER_ID,
    IMAGE,
    RECORD_COUNT,
};

static const char *const record_names[RECORD_COUNT] = {
    [TIME] = "time",
    [HOST] = "hostname",
    [KERNEL] = "kernel",
    [SYSTEM] = "os_release",
    [PACKAGE] = "package",
    [PACKAGE_NAME] = "pkg_name",
    [EPOCH] = "pkg_epoch",
    [VERSION] = "pkg_version",
    [RELEASE] = "pkg_release",
    [ARCHITECTURE] = "pkg_arch",
    [RUNTIME] = "container",
    [CONTAINER_ID] = "container_id",
    [IMAGE] = "container_image",
};

bool abrt_is_record_name(const char *name)
{
    for (size_t i = 0; i < RECORD_COUNT; i++)
        if (strcmp(name, record_names[i]) == 0)
            return true;
    return false;
}

/* For these ABRT records the script's package, though the program in the core is the interpreter.
 */
static bool is_interpreter(json_object *report)
{
    const char *path = json_get_text_or(json_get(report, "process"), "executable", "");

    return fnmatch("@(python|platform-python|perl|php|tclsh|R)*([0-9.])", basename(path),
                   FNM_EXTMATCH) == 0;
}

static void add_package(json_object *report, char *const records[RECORD_COUNT])
{
    const char *name = records[PACKAGE_NAME], *version = records[VERSION],
               *release = records[RELEASE], *epoch = records[EPOCH];
    char *whole = records[PACKAGE], *last = whole ? strrchr(whole, '-') : NULL;
    char *before = last ? memrchr(whole, '-', (size_t)(last - whole)) : NULL;
    bool has_epoch = epoch && strtol(epoch, NULL, 10) > 0;
    char text[256] = "";

    /* The oldest folders have only NAME-VERSION-RELEASE. */
    if (before && !(name && version)) {
        *before = *last = '\0';
        name = whole;
        version = before + 1;
        release = last + 1;
    }
    if (version)
        snprintf(text, sizeof text, "%s%s%s%s%s", has_epoch ? epoch : "", has_epoch ? ":" : "",
                 version, release ? "-" : "", release ?: "");
    origin_set_package(report, "rpm", name, text, records[ARCHITECTURE]);
}

void abrt_origin_add(json_object *report, const char *name, const struct core_folder *folder)
{
    char *records[RECORD_COUNT];

    if (fnmatch("coredump?(.@(gz|xz|zst|lz4|bz2))", name, FNM_EXTMATCH) != 0)
        return;
    for (size_t i = 0; i < RECORD_COUNT; i++)
        if ((records[i] = folder->read(folder->context, record_names[i])))
            records[i][strcspn(records[i], "\r\n")] = '\0';
    /* Every folder of ABRT's has a time. */
    if (origin_parse_time(records[TIME])) {
        origin_set_time(report, origin_parse_time(records[TIME]), "abrt");
        origin_set(report, "host", "name", records[HOST]);
        origin_set(report, "host", "kernel", records[KERNEL]);
        origin_set_system(report, records[SYSTEM]);
        origin_set(report, "container", "runtime", records[RUNTIME]);
        origin_set(report, "container", "id", records[CONTAINER_ID]);
        origin_set(report, "container", "image", records[IMAGE]);
        if (!is_interpreter(report))
            add_package(report, records);
    }
    for (size_t i = 0; i < RECORD_COUNT; i++)
        free(records[i]);
}
