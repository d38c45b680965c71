#include "cmd/hook/earlier_urls.h"

#include "cmd/common/messages.h"
#include "cmd/common/shell_word.h"
#include "cmd/hook/file_user.h"
#include "cmd/hook/state.h"
#include "cmd/upload/spool_others.h"
#include "lib/base/error.h"

#include <string.h>
#include <sys/stat.h>

static other_folders list_folders(const char *state_folder, const struct config *config)
{
    return spool_others_list(state_path(state_folder, "spool").text, config->url);
}

size_t earlier_urls_count_reports(const char *state_folder, const struct config *config)
{
    other_folders folders = list_folders(state_folder, config);
    size_t count = 0;

    ARRAY_FOR_EACH (folder, &folders)
        count += folder->waiting;
    free(folders.items);
    return count;
}

void earlier_urls_complain(const char *state_folder, const char *config_path,
                           const struct config *config)
{
    other_folders folders = list_folders(state_folder, config);
    bool names_config = config_path && strcmp(config_path, DEFAULT_CONFIG_PATH) != 0;
    bool names_state = strcmp(state_folder, SYSTEM_STATE_FOLDER) != 0;
    char advice[4 * sizeof(struct shell_word)];

    ARRAY_FOR_EACH (folder, &folders) {
        snprintf(advice, sizeof advice,
                 "to send %s to the url in the settings, %srun: inquest forward%s%s%s%s "
                 "--redirect %s",
                 folder->waiting == 1 ? "it" : "them", *config->url ? "" : "set one and ",
                 names_config ? " --config " : "", names_config ? shell_word(config_path).text : "",
                 names_state ? " --state " : "", names_state ? shell_word(state_folder).text : "",
                 shell_word(folder->path).text);
        spool_other_complain(folder, advice);
    }
    free(folders.items);
}

static bool redirect(const struct other_folder *folder, const char *spool_folder,
                     const struct config *config, struct inquest_error *error)
{
    CLEANUP(spool_deinit) struct spool spool = {0};
    size_t moved = 0;

    file_user_set_to_owner(spool_folder);
    bool ok = spool_init(&spool, spool_folder, config->url, config->spool_mib, error) &&
              spool_other_redirect(folder, &spool, &moved, error);
    file_user_reset();
    if (moved)
        complain("moved %zu %s to %s, from where 'inquest forward' sends %s", moved,
                 moved == 1 ? "report" : "reports", spool.folder, moved == 1 ? "it" : "them");
    return ok;
}

bool earlier_urls_redirect(const char *state_folder, const struct config *config, const char *path,
                           struct inquest_error *error)
{
    struct state_path spool_folder = state_path(state_folder, "spool");
    other_folders folders = list_folders(state_folder, config);
    AUTO_FREE struct other_folder *items = folders.items;
    struct stat wanted, status;

    if (!*config->url)
        return error_set(error, INQUEST_ERROR_SYSTEM, "the settings have no url to redirect to");
    if (stat(path, &wanted) != 0)
        return error_set(error, INQUEST_ERROR_SYSTEM, "cannot open %s: %m", path);
    for (size_t i = 0; i < folders.count; i++)
        if (stat(items[i].path, &status) == 0 && status.st_dev == wanted.st_dev &&
            status.st_ino == wanted.st_ino)
            return redirect(&items[i], spool_folder.text, config, error);
    return error_set(error, INQUEST_ERROR_SYSTEM,
                     "%s is not a folder of %s in which reports wait for another URL", path,
                     spool_folder.text);
}
