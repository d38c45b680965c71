#include "cmd/upload/spool_cores.h"

#include "lib/base/error.h"
#include "lib/base/folder_quota.h"
#include "lib/base/path.h"
#include "lib/base/whole_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

enum { SHARE_OF_LIMIT = 4, ABANDONED_SECONDS = 3600 };

struct core_path {
    char text[PATH_MAX];
};

static struct core_path core_path(const struct spool *spool, const char *signature, const char *id)
{
    struct core_path path;

    snprintf(path.text, sizeof path.text, "%s/cores/%.16s-%.32s.core", spool->folder, signature,
             id);
    return path;
}

static struct core_path make_core_folder(struct core_path path)
{
    path.text[folder_length(path.text) - 1] = '\0';
    make_private_folder(path.text);
    return path;
}

/* A bug that fills the folder pushes out its own cores. */
static bool describe_core(void *context, struct quota_file *file, const struct stat *status)
{
    (void)context, (void)status;
    snprintf(file->owners, sizeof file->owners, "%.16s.", file->name);
    return *file->name != '.';
}

bool spool_add_core(const struct spool *spool, json_object *report, const struct buffer *core,
                    struct inquest_error *error)
{
    if (json_get_flag(json_get(report, "process"), "privileged"))
        return true;
    if (!report_check(report, error))
        return false;

    struct core_path path = core_path(spool, json_get_text(json_get(report, "signature"), "hash"),
                                      json_get_text(report, "id")),
                     folder = make_core_folder(path);
    struct quota_file file = {.size = core->size};
    struct folder_quota quota = {spool->limit / SHARE_OF_LIMIT, .describe = describe_core,
                                 .unwritten = &file};

    memccpy(file.name, basename(path.text), '\0', NAME_MAX);
    describe_core(NULL, &file, NULL);
    whole_file_sweep(folder.text, ABANDONED_SECONDS);
    AUTO_CLOSE int fd = open(folder.text, O_PATH | O_DIRECTORY | O_CLOEXEC);
    return (folder_quota_enforce(&quota, fd) &&
            whole_file_write(path.text, FILE_PRIVATE, core->data, core->size)) ||
           error_set(error, INQUEST_ERROR_SYSTEM, "the slim core will not be sent: %s: %m",
                     folder.text);
}

int spool_open_core(const struct spool *spool, const struct spool_entry *entry)
{
    return open(core_path(spool, entry->signature, entry->id).text,
                O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
}

bool spool_move_core(const struct spool *from, const struct spool *to,
                     const struct spool_entry *entry)
{
    struct core_path source = core_path(from, entry->signature, entry->id),
                     target = core_path(to, entry->signature, entry->id);

    if (access(source.text, F_OK) != 0 && errno == ENOENT)
        return true;
    make_core_folder(target);
    return rename(source.text, target.text) == 0;
}

void spool_remove_core(const struct spool *spool, const struct spool_entry *entry)
{
    unlink(core_path(spool, entry->signature, entry->id).text);
}
