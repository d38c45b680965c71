#include "cmd/hook/examine_sandbox.h"

#include "cmd/hook/examiner_request.h"
#include "cmd/hook/system_file.h"
#include "cmd/hook/trace.h"
#include "cmd/isolate/sandbox.h"

#include <fcntl.h>
#include <limits.h>

static struct identity read_identity(json_object *object)
{
    struct identity identity = {(uid_t)json_get_number(object, "uid"),
                                (gid_t)json_get_number(object, "gid")};
    json_object *groups = json_get(object, "groups");

    JSON_FOR_EACH (group, groups)
        if (identity.group_count < MAX_GROUPS)
            identity.groups[identity.group_count++] = (gid_t)json_object_get_int64(group);
    return identity;
}

static char *read_text(json_object *request, const char *key)
{
    AUTO_CLOSE int fd = examiner_request_fd(request, key);

    return system_file_read_regular(fd, SSIZE_MAX, NULL);
}

static bool start_file_server(struct examine_sandbox *self, json_object *request,
                              struct inquest_error *error)
{
    json_object *description = json_get(request, "view");
    AUTO_CLOSE int root = examiner_request_fd(request, "root");

    if (!description && root < 0)
        return true;
    AUTO_FREE char *mounts = read_text(description, "mounts");
    AUTO_FREE char *maps = read_text(description, "maps");
    struct view view = {read_identity(json_get(request, "reader")),
                        (uid_t)json_get_number(description, "owner"),
                        json_get_text_or(description, "id", ""),
                        json_get_flag(description, "this_boot"),
                        json_get_number(description, "time"),
                        maps,
                        json_get_text_or(description, "root_path", "/"),
                        .trace = self->trace};

    if (description && !mounts)
        trace_write(self->trace, "the container's mounts are not known, so it has no files");
    mount_table_parse(&view.mounts, mounts);
    self->server = file_server_start(&view, root, &self->deleted_files, error);
    free(view.mounts.items);
    return self->server >= 0;
}

bool examine_sandbox_enter(struct examine_sandbox *self, json_object *request,
                           struct inquest_error *error)
{
    json_object *files = json_get(request, "files"), *search = json_get(request, "search");
    struct sandbox sandbox = {json_get_flag(request, "as_nobody")
                                  ? (struct identity){NOBODY, NOBODY}
                                  : read_identity(json_get(request, "reader")),
                              -1, (unsigned)json_get_number(request, "seconds"),
                              (unsigned)json_get_number(request, "mib"),
                              json_get(request, "sysroot") || json_count(search)};

    *self = (struct examine_sandbox){examiner_request_fd(request, "trace"), -1};
    JSON_FOR_EACH (file, files)
        ARRAY_PUSH(&self->deleted_files, json_object_get_int(file));
    if (!start_file_server(self, request, error) || !sandbox_enter(&sandbox, error))
        return false;
    if (self->server < 0)
        keep_readable_files(&self->deleted_files);
    JSON_FOR_EACH (folder, search) {
        const char *path = json_object_get_string(folder);
        if (faccessat(AT_FDCWD, path, X_OK, AT_EACCESS) == 0)
            ARRAY_PUSH(&self->search, path);
        else
            trace_write(self->trace, "the search folder %s is left out, for user %u: %m", path,
                        geteuid());
    }
    return ARRAY_PUSH(&self->search, NULL);
}
