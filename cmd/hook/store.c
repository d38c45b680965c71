#include "cmd/hook/store.h"

#include "cmd/hook/state.h"
#include "cmd/hook/system_file.h"
#include "lib/base/error.h"
#include "lib/base/folder_quota.h"
#include "lib/base/whole_file.h"
#include "report/render/phrases.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <time.h>

/* A file's name is PROGRAM.UID.SIGNATURE.TIME.ID.SUFFIX. */
enum { PROGRAM_PARTS = 1, USER_PARTS = 2, OWNER_PARTS = 3, ALL_PARTS = 5, MAX_NAME_LENGTH = 127 };

bool store_prepare(const char *folder, struct inquest_error *error)
{
    struct state_path path = state_path(folder, "store-version");
    AUTO_FREE char *text = system_file_read(AT_FDCWD, path.text, NULL);
    long version = text ? strtol(text, NULL, 10) : 0;
    char line[16];

    if (!text && errno != ENOENT)
        return error_set(error, INQUEST_ERROR_SYSTEM, "cannot read %s: %m", path.text);
    if (version > STORE_VERSION)
        return error_set(error, INQUEST_ERROR_UNSUPPORTED,
                         "the store in %s has version %ld, from a newer inquest; this one reads up "
                         "to %d",
                         folder, version, STORE_VERSION);
    if (!make_private_folder(state_path(folder, "reports").text))
        return error_set(error, INQUEST_ERROR_SYSTEM, "cannot make %s/reports: %m", folder);
    return version == STORE_VERSION ||
           state_write(path.text, line, (size_t)snprintf(line, sizeof line, "%d\n", STORE_VERSION),
                       error);
}

/* The length of the name's first parts, each with its dot; 0 if it has fewer. */
static size_t prefix_length(const char *name, int parts)
{
    const char *at = name;

    while (parts-- && (at = strchr(at, '.')))
        at++;
    return at ? (size_t)(at - name) : 0;
}

/* Sets the owners (user, program, signature) and the time from the name. A file that is not named
 * as ours are is left alone. */
static bool describe_file(void *suffix, struct quota_file *file, const struct stat *status)
{
    const char *name = file->name;
    int program = (int)prefix_length(name, PROGRAM_PARTS),
        user = (int)prefix_length(name, USER_PARTS),
        signature = (int)prefix_length(name, OWNER_PARTS);
    size_t stem = prefix_length(name, ALL_PARTS);
    char *time_of_day;

    (void)status;
    if (!stem || strcmp(name + stem, suffix) != 0 || strlen(name) > MAX_NAME_LENGTH)
        return false;
    snprintf(file->owners, sizeof file->owners, "%.*s%.*s%.*s", user - program, name + program,
             program, name, signature - user, name + user);
    file->time = strtoull(name + signature, &time_of_day, 10) * 1000000;
    file->time += strtoull(time_of_day + 1, NULL, 10);
    return true;
}

static struct state_path path_for(const char *folder, json_object *report, const char *suffix)
{
    time_t time = (time_t)json_get_number(report, "time");
    char program[33], when[24] = "";
    struct tm parts;

    snprintf(program, sizeof program, "%s", phrase_program(report));
    for (char *at = program; *at; at++)
        if (!isalnum((unsigned char)*at) && (*at != '-' || at == program))
            *at = '_';
    if (gmtime_r(&time, &parts))
        strftime(when, sizeof when, "%Y%m%dT%H%M%SZ", &parts);
    return state_path(folder, "%s.%" PRId64 ".%s.%s.%s.%s", *program ? program : "_",
                      json_get_number(json_get(report, "process"), "uid"),
                      json_get_text_or(json_get(report, "signature"), "hash", ""), when,
                      json_get_text_or(report, "id", ""), suffix);
}

bool store_add(const char *folder, const struct store_section *section, json_object *report,
               const void *data, size_t size, struct inquest_error *error)
{
    struct state_path place = state_path(folder, "%s", section->name),
                      path = path_for(place.text, report, section->suffix);
    struct quota_file file = {.size = size};
    struct folder_quota quota = {(uint64_t)section->limit_mib << 20, .describe = describe_file,
                                 .context = (void *)section->suffix, .unwritten = &file};

    memccpy(file.name, basename(path.text), '\0', NAME_MAX);
    describe_file(quota.context, &file, NULL);
    make_private_folder(place.text);
    whole_file_sweep(place.text, 0);
    AUTO_CLOSE int fd = open(place.text, O_PATH | O_DIRECTORY | O_CLOEXEC);
    /* Any other trouble with the folder is left for the write to report. */
    if (!folder_quota_enforce(&quota, fd) && errno == EDQUOT)
        return error_set(error, INQUEST_ERROR_LIMIT,
                         "%zu bytes were not stored, being more than their user's share of %s_mib",
                         size, section->name);
    return state_write(path.text, data, size, error);
}
