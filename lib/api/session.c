#include "lib/api/handles.h"
#include "lib/base/cleanup.h"
#include "lib/cache/names.h"

#include <limits.h>

struct inquest_session *inquest_session_create(const struct inquest_options *options,
                                               struct inquest_error *error)
{
    static const struct inquest_options defaults;
    struct inquest_session *session = calloc(1, sizeof *session);

    if (!session) {
        error_no_memory(error);
    } else if (!finder_init(&session->finder, options ? options : &defaults, error)) {
        inquest_session_destroy(session);
        return NULL;
    }
    return session;
}

void inquest_session_save(struct inquest_session *session)
{
    if (session && !session->out_of_memory)
        name_caches_save(&session->images, &session->finder);
}

bool inquest_out_of_memory(const struct inquest_session *session)
{
    return session->out_of_memory;
}

void inquest_session_destroy(struct inquest_session *session)
{
    if (!session)
        return;
    inquest_session_save(session);
    image_store_deinit(&session->images);
    finder_deinit(&session->finder);
    free(session);
}

/* A checkout is often somewhere else than where it was built, so leading folders are dropped one by
 * one. The last folder stays: a bare name is too likely to be another file's. */
static int open_by_suffix(const struct root *root, const char *path)
{
    int fd = root_open(root, path);

    for (const char *rest = path;
         fd < 0 && *path == '/' && (rest = strchr(rest + 1, '/')) && strchr(rest + 1, '/');)
        fd = strncmp(path, "/usr/", 5) == 0 ? -1 : root_open(root, rest);
    return fd;
}

static int open_in_working_folder(const char *path)
{
    CLEANUP(root_deinit) struct root here = HOST_ROOT;
    AUTO_FREE char *folder = getcwd(NULL, 0);
    struct inquest_error ignored;

    if (!folder || !root_init(&here, ".", "working folder", &ignored))
        return -1;
    size_t length = strlen(folder);
    bool is_inside = strncmp(path, folder, length) == 0 && path[length] == '/';
    return is_inside ? root_open(&here, path + length) : open_by_suffix(&here, path);
}

int inquest_open_source(struct inquest_session *session, const char *path)
{
    const struct finder *finder = &session->finder;
    int fd = finder->options.sysroot ? root_open(&finder->sysroot, path) : -1;

    for (size_t i = 0; fd < 0 && i < finder->search_count; i++)
        fd = open_by_suffix(&finder->search[i], path);
    return fd < 0 ? open_in_working_folder(path) : fd;
}
