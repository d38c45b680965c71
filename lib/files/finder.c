#include "lib/files/finder.h"

#include "lib/base/cleanup.h"
#include "lib/base/shortage.h"
#include "lib/files/search_index.h"

#include <errno.h>
#include <fcntl.h>
#include <libelf.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>

static bool check_executable(const struct finder *finder, struct inquest_error *error)
{
    const char *path = finder->options.executable;
    AUTO_CLOSE int fd = path ? root_open(&finder->host, path) : -1;

    return !path || fd >= 0 ||
           error_set(error, INQUEST_ERROR_SYSTEM, "cannot open the executable %s: %m", path);
}

bool finder_init(struct finder *finder, const struct inquest_options *options,
                 struct inquest_error *error)
{
    size_t count = 0;

    *finder = (struct finder){.options = *options, .host = HOST_ROOT, .sysroot = HOST_ROOT};
    elf_version(EV_CURRENT);
    if (options->sysroot && !root_init(&finder->sysroot, options->sysroot, "sysroot", error))
        return false;
    while (options->search && options->search[count])
        count++;
    finder->search = arena_allocate(&finder->arena, count, sizeof *finder->search);
    if (!finder->search)
        return error_no_memory(error);
    for (size_t i = 0; i < count; i++)
        if (!root_init(&finder->search[finder->search_count++], options->search[i], "search folder",
                       error))
            return false;
    return check_executable(finder, error);
}

void finder_deinit(struct finder *finder)
{
    root_deinit(&finder->sysroot);
    for (size_t i = 0; i < finder->search_count; i++)
        root_deinit(&finder->search[i]);
    arena_deinit(&finder->arena);
}

static void blame_path(const struct finder *finder, const char *path)
{
    shortage_check();
    if (finder->options.parsing_file)
        finder->options.parsing_file(finder->options.context, path);
}

void finder_blame(const struct finder *finder, const struct elf_file *file)
{
    blame_path(finder, file ? file->shown_path : NULL);
}

static void warn_of_unreadable(struct file_query *query, const char *action, const char *shown_path,
                               int failure)
{
    query->found_unreadable = true;
    warnings_add(query->warnings, "unreadable-file", "cannot %s %s: %s", action, shown_path,
                 strerror(failure));
}

static void consider(struct file_query *query, int given_fd, const struct root *root,
                     const char *path, const char *shown_path)
{
    const struct inquest_options *options = &query->finder->options;
    AUTO_CLOSE int fd = given_fd;

    if (options->allow_file && !options->allow_file(options->context, shown_path)) {
        warnings_add(query->warnings, "damaged-file",
                     "%s is damaged: reading it crashed or hung, so it was left out", shown_path);
        query->found_unreadable = true;
        return;
    }
    blame_path(query->finder, shown_path);
    struct elf_file *file =
        query->offset_in_archive
            ? elf_file_open_at(fcntl(fd, F_DUPFD_CLOEXEC, 0), query->offset_in_archive)
            : NULL;
    if (!file && (!query->offset_in_archive || errno == ENOEXEC))
        file = elf_file_open(take_fd(&fd));
    if (!file && errno != ENOEXEC) {
        warn_of_unreadable(query, "map", shown_path, errno);
    } else if (!file && query->refusals) {
        warnings_add(query->refusals, "missing-file", "%s %s", shown_path,
                     query->offset_in_archive
                         ? "has no ELF file where the process mapped it"
                         : "is no program or library, or its header is damaged");
    } else if (file) {
        file->root = root;
        file->path = arena_string(&file->arena, path);
        file->shown_path = arena_string(&file->arena, shown_path);
        /* The debuginfod client touches a download each time that it hands it out. */
        if (!root)
            file->stamp.changed = 0;
    }
    if (file && file->path && file->shown_path && query->accept(query, file))
        query->found = file;
    else
        elf_file_destroy(file);
    blame_path(query->finder, NULL);
}

void query_path(struct file_query *query, const struct root *root, const char *format, ...)
{
    char path[PATH_MAX], shown_path[2 * PATH_MAX];
    va_list arguments;

    if (query->found)
        return;
    va_start(arguments, format);
    int length = vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);
    if (length < 0 || length >= PATH_MAX)
        return;

    int fd = root_open(root, path);
    int failure = fd < 0 ? errno : 0;
    snprintf(shown_path, sizeof shown_path, "%s%s%s", root->path,
             *root->path && *path != '/' ? "/" : "", path);
    if (fd >= 0)
        consider(query, fd, root, path, shown_path);
    else if (failure == EACCES || failure == EPERM || failure == EMFILE || failure == ENFILE ||
             failure == ENOMEM || failure == EIO)
        warn_of_unreadable(query, "open", shown_path, failure);
}

void query_beside(struct file_query *query, const struct elf_file *neighbour, const char *path)
{
    const struct finder *finder = query->finder;

    /* --executable lets in one file from outside the sysroot, but not its neighbours. */
    if (neighbour && neighbour->root &&
        !(neighbour->root == &finder->host && finder->options.sysroot))
        query_path(query, neighbour->root, "%.*s%s", folder_length(neighbour->path),
                   neighbour->path, path);
}

void query_folders(struct file_query *query, const char *suffix)
{
    struct finder *finder = query->finder;
    const char *id = query->build_id;

    if (id)
        query_path(query, &finder->sysroot, "/usr/lib/debug/.build-id/%.2s/%s%s", id, id + 2,
                   suffix);
    /* The likely places first, which spares the walk over a large tree. */
    for (size_t i = 0; i < finder->search_count; i++) {
        if (id)
            query_path(query, &finder->search[i], ".build-id/%.2s/%s%s", id, id + 2, suffix);
        if (query->path)
            query_path(query, &finder->search[i], "%s", basename(query->path));
    }
    if (!query->found && finder->search_count)
        search_index_query(query);
}

void query_fetch(struct file_query *query, enum inquest_artifact artifact)
{
    const struct inquest_options *options = &query->finder->options;
    char shown_path[256];

    if (query->found || !query->build_id || !options->fetch)
        return;
    shortage_check();
    int fd = options->fetch(options->context, artifact, query->build_id);
    snprintf(shown_path, sizeof shown_path, "the downloaded %s for build-id %s",
             artifact == INQUEST_ARTIFACT_EXECUTABLE ? "binary" : "debug file", query->build_id);
    if (fd >= 0)
        consider(query, fd, NULL, "", shown_path);
}

bool query_accept_build_id(struct file_query *query, const struct elf_file *file)
{
    return query->build_id && file->identity.build_id &&
           strcmp(query->build_id, file->identity.build_id) == 0;
}
