#include "lib/files/finder.h"

#include "lib/base/cleanup.h"
#include "lib/base/shortage.h"
#include "lib/files/packed_files.h"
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

    *finder = (struct finder){
        .options = *options, .host = HOST_ROOT, .sysroot = HOST_ROOT, .index_folder = -1};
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
    pinned_files_deinit(&finder->pinned);
    root_deinit(&finder->sysroot);
    for (size_t i = 0; i < finder->search_count; i++)
        root_deinit(&finder->search[i]);
    free(finder->packed.items);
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

void finder_trace(const struct finder *finder, const char *format, ...)
{
    va_list arguments;
    char *message;

    if (!finder->trace)
        return;
    shortage_check();
    va_start(arguments, format);
    int length = vasprintf(&message, format, arguments);
    va_end(arguments);
    if (length < 0)
        return;
    finder->trace(finder->options.context, message);
    free(message);
}

void query_trace(const struct file_query *query, const char *place, const char *outcome)
{
    if (query->finder->trace && query->role)
        finder_trace(query->finder, "%s of %s: %s: %s%s", query->role, query->owner, place, outcome,
                     query->objection ? query->objection : "");
}

bool query_refuse(struct file_query *query, const char *objection)
{
    query->objection = objection;
    return false;
}

static void warn_of_unreadable(struct file_query *query, const char *action, const char *shown_path,
                               int failure)
{
    query->found_unreadable = true;
    warnings_add(query->warnings, "unreadable-file", "cannot %s %s: %s", action, shown_path,
                 strerror(failure));
}

/* Takes over the descriptor, which is -1 for a packed file. NULL, with an objection, if the file
 * cannot be used as an ELF file. */
static struct elf_file *open_candidate(struct file_query *query, int given_fd,
                                       const struct inquest_packed_file *packed,
                                       const char *shown_path)
{
    const struct inquest_options *options = &query->finder->options;
    uint64_t offset = packed ? 0 : query->offset_in_archive;
    AUTO_CLOSE int fd = given_fd;

    if (options->allow_file && !options->allow_file(options->context, shown_path)) {
        warnings_add(query->warnings, "damaged-file",
                     "%s is damaged: reading it crashed or hung, so it was left out", shown_path);
        query->found_unreadable = true;
        query->objection = "is damaged: reading it crashed or hung";
        return NULL;
    }
    blame_path(query->finder, shown_path);
    struct elf_file *file = offset ? elf_file_open_at(fcntl(fd, F_DUPFD_CLOEXEC, 0), offset) : NULL;
    if (!file && (!offset || errno == ENOEXEC))
        file = packed ? elf_file_open_packed(packed) : elf_file_open(take_fd(&fd));
    if (!file && errno != ENOEXEC) {
        warn_of_unreadable(query, "map", shown_path, errno);
        query->objection = "cannot be mapped";
    } else if (!file) {
        query->objection = offset ? "has no ELF file where the process mapped it"
                                  : "is no program or library, or its header is damaged";
        if (query->refusals)
            warnings_add(query->refusals, "missing-file", "%s %s", shown_path, query->objection);
    }
    return file;
}

static const struct pinned_file *pinned_at(const struct finder *finder, const struct root *root,
                                           const char *path)
{
    return root && root->fd < 0 ? pinned_files_find(&finder->pinned, path) : NULL;
}

/* Takes over the file, which is NULL if it could not be opened. */
static void offer_file(struct file_query *query, struct elf_file *file, const struct root *root,
                       const char *path, const char *shown_path)
{
    const struct pinned_file *pinned = pinned_at(query->finder, root, path);

    if (file) {
        if (pinned && !file->offset_in_archive)
            file->stamp = pinned->stamp;
        file->root = root;
        file->watcher = &query->finder->inflation_watcher;
        file->path = arena_string(&file->arena, path);
        file->shown_path = arena_string(&file->arena, shown_path);
        /* The debuginfod client touches a download each time that it hands it out. */
        if (!root)
            file->stamp.changed = 0;
        query->objection = "does not hold what is sought";
    }
    if (file && file->path && file->shown_path && query->accept(query, file)) {
        query->found = file;
        query->objection = NULL;
    } else {
        elf_file_destroy(file);
    }
    blame_path(query->finder, NULL);
    query_trace(query, shown_path, query->found ? "taken" : "refused, as it ");
    query->objection = NULL;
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

    const struct pinned_file *pinned = pinned_at(query->finder, root, path);
    int fd = pinned ? fcntl(pinned->fd, F_DUPFD_CLOEXEC, 0) : root_open(root, path);
    int failure = fd < 0 ? errno : 0;
    snprintf(shown_path, sizeof shown_path, "%s%s%s", root->path,
             *root->path && *path != '/' ? "/" : "", path);
    if (fd >= 0)
        return offer_file(query, open_candidate(query, fd, NULL, shown_path), root, path,
                          shown_path);
    if (query->finder->trace)
        query_trace(query, shown_path,
                    failure == ENOENT   ? "not there"
                    : failure == EINVAL ? "not a regular file"
                                        : strerror(failure));
    if (failure == EACCES || failure == EPERM || failure == EMFILE || failure == ENFILE ||
        failure == ENOMEM || failure == EIO)
        warn_of_unreadable(query, "open", shown_path, failure);
}

void query_beside(struct file_query *query, const struct elf_file *neighbour, const char *path)
{
    const struct finder *finder = query->finder;

    /* --executable lets in one file from outside the sysroot, but not its neighbours. */
    if (neighbour && neighbour->root &&
        !(neighbour->root == &finder->host &&
          (finder->options.sysroot || finder->sysroot.open_file)))
        query_path(query, neighbour->root, "%.*s%s", folder_length(neighbour->path),
                   neighbour->path, path);
}

void query_packed_file(struct file_query *query, const struct inquest_packed_file *packed)
{
    if (!query->found)
        offer_file(query, open_candidate(query, -1, packed, packed->path), NULL, packed->name,
                   packed->path);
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
    if (!query->found)
        packed_files_query(query);
    if (!query->found && finder->search_count)
        search_index_query(query);
}

void query_fetch(struct file_query *query, enum inquest_artifact artifact)
{
    const struct inquest_options *options = &query->finder->options;
    char shown_path[256];

    if (query->found)
        return;
    if (!query->build_id || !options->fetch)
        return query_trace(query, "debuginfod",
                           options->fetch ? "not asked, as there is no build-id"
                                          : "not asked, as no server is set");
    shortage_check();
    int fd = options->fetch(options->context, artifact, query->build_id);
    snprintf(shown_path, sizeof shown_path, "the downloaded %s for build-id %s",
             artifact == INQUEST_ARTIFACT_EXECUTABLE ? "binary" : "debug file", query->build_id);
    if (fd >= 0)
        offer_file(query, open_candidate(query, fd, NULL, shown_path), NULL, "", shown_path);
    else
        query_trace(query, "debuginfod", "gave no file");
}

bool query_accept_build_id(struct file_query *query, const struct elf_file *file)
{
    const char *id = file->identity.build_id;

    return (query->build_id && id && strcmp(query->build_id, id) == 0) ||
           query_refuse(query, id ? "has another build-id" : "has no build-id");
}
