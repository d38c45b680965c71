#include "report/upload/outbox.h"

#include "lib/base/error.h"
#include "report/whole_file.h"

#include <dirent.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <xxhash.h>

bool outbox_init(struct outbox *outbox, const char *spool, const char *url,
                 struct inquest_error *error)
{
    const char *state = getenv("XDG_STATE_HOME"), *home = getenv("HOME"), *within = "";

    if (!spool) {
        spool = state && *state ? state : home;
        within = spool == state ? "/inquest/spool" : "/.local/state/inquest/spool";
    }
    outbox->folder = NULL;
    if (!spool || !*spool)
        return error_set(error, INQUEST_ERROR_SYSTEM,
                         "HOME is not set, so there is no spool; name one with --spool");
    /* A URL can hold a secret, so the folder is named by its hash. The 1 is the spool's version. */
    if (asprintf(&outbox->folder, "%s%s/1-%016" PRIx64, spool, within,
                 (uint64_t)XXH3_64bits(url, strlen(url))) < 0) {
        outbox->folder = NULL;
        return error_no_memory(error);
    }
    return make_private_folder(outbox->folder) ||
           error_set(error, INQUEST_ERROR_SYSTEM, "cannot make the spool %s: %m", outbox->folder);
}

void outbox_deinit(struct outbox *outbox)
{
    free(outbox->folder);
}

bool outbox_add(const struct outbox *outbox, json_object *report, bool with_arguments,
                struct inquest_error *error)
{
    CLEANUP(whole_file_deinit) struct whole_file file = {0};
    json_object *process = json_get(report, "process");
    char path[PATH_MAX];

    if (!with_arguments && json_get(process, "command_line"))
        json_object_object_del(process, "command_line");
    snprintf(path, sizeof path, "%s/%s.json", outbox->folder, json_get_text_or(report, "id", ""));
    if (whole_file_open(&file, path, FILE_PRIVATE)) {
        json_write(file.stream, report);
        if (whole_file_commit(&file))
            return true;
    }
    return error_set(error, INQUEST_ERROR_SYSTEM, "cannot write to the spool %s: %m",
                     outbox->folder);
}

json_object *outbox_list(const struct outbox *outbox)
{
    json_object *paths = json_object_new_array();
    DIR *folder = opendir(outbox->folder);
    char path[PATH_MAX];

    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        snprintf(path, sizeof path, "%s/%s", outbox->folder, entry->d_name);
        if (entry->d_name[0] != '.')
            json_append(paths, json_object_new_string(path));
    }
    if (folder)
        closedir(folder);
    return paths;
}
