#include "cmd/batch/elf_walk.h"

#include "cmd/batch/archive.h"
#include "cmd/batch/path_names.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

struct walker {
    const struct elf_walk *walk;
    _Atomic uint64_t heartbeat;
    unsigned depth;          /* how many archives hold the current file */
    uint64_t expansion_left; /* 0 once the file is given up */
    bool has_ended;
};

static bool walk_content(struct walker *walker, struct inquest_reader reader, struct found_elf file,
                         const struct members *archive, struct inquest_error *error);

static void walk_member(struct walker *walker, const char *archive_path, struct members *members)
{
    enum member_kind kind = members_kind(members);
    struct inquest_error error = {0};
    AUTO_FREE char *path = NULL;

    if (asprintf(&path, "%s:%s", archive_path, members_name(members)) < 0) {
        path = NULL;
        error_no_memory(&error);
    } else if (kind == MEMBER_ENCRYPTED) {
        error_set(&error, INQUEST_ERROR_UNSUPPORTED, "it is encrypted; unpack it first");
    } else if (kind == MEMBER_FILE) {
        struct found_elf file = {path, -1, .modified = members_modified(members)};
        walk_content(walker, members_reader(members), file, members, &error);
    }
    if (members->damage.kind)
        error = members->damage;
    if (error.kind)
        walker->walk->fail(walker->walk->context, path ?: archive_path, error.message);
}

static bool walk_members(struct walker *walker, const char *path, struct members *members,
                         struct inquest_error *error)
{
    if (walker->depth == MAX_DEPTH)
        return error_set(error, INQUEST_ERROR_LIMIT,
                         "it is nested deeper than the limit of %d archives", MAX_DEPTH);
    walker->depth++;
    for (uint64_t index = 0;
         walker->expansion_left && !walker->has_ended && members_seek(members, index); index++) {
        walk_member(walker, path, members);
        if (walker->depth > 1)
            walker->expansion_left -=
                MIN(walker->expansion_left, LEAST_MEMBER_COST + members_size(members));
    }
    if (!--walker->depth && !walker->expansion_left)
        return error_set(error, INQUEST_ERROR_LIMIT,
                         "it unpacks to more than the limit of %d MiB plus %d times its size",
                         FREE_EXPANSION >> 20, MAX_EXPANSION_RATIO);
    *error = members->failure;
    if (error->kind == INQUEST_ERROR_DAMAGED)
        error_set(error, error->kind, "it is truncated or damaged, so files may be missing");
    return !error->kind;
}

/* `file.fd` is -1 for a member of `archive`. */
static bool walk_content(struct walker *walker, struct inquest_reader reader, struct found_elf file,
                         const struct members *archive, struct inquest_error *error)
{
    CLEANUP(content_close) struct content content = {reader};
    CLEANUP(members_close) struct members members = {0};
    CLEANUP(spill_file_deinit) struct spill_file copy = SPILL_FILE_INIT;

    if (!content_open(&content))
        return error_set(error, content.failure.kind, "%s", content.failure.message);
    if (content_is_binary(&content, file.path)) {
        if (archive || content.is_compressed) {
            if (!content_copy(&content, &copy, error) || (archive && archive->damage.kind))
                return false;
            file.fd = copy.fd;
            file.size = copy.end;
        }
        walker->has_ended = !walker->walk->visit(walker->walk->context, &file);
        return true;
    }
    if (members_open(&members, &content, file.fd, &walker->heartbeat))
        return walk_members(walker, file.path, &members, error);
    if (members.failure.kind)
        return error_set(error, members.failure.kind, "%s", members.failure.message);
    if (content.format.kind == FORMAT_UNREADABLE)
        return error_set(error, INQUEST_ERROR_UNSUPPORTED, "this is %s, which inquest cannot open",
                         content.format.description);
    const char *named_like =
        name_is_like_core(file.path) || archive ? NULL : name_contradicted_by(file.path, &content);
    return !named_like || error_set(error, INQUEST_ERROR_DAMAGED, "it is named like %s, but is %s",
                                    named_like, content.format.description);
}

static void walk_file(struct walker *walker, const char *path, bool is_standard_input)
{
    AUTO_CLOSE int given =
        is_standard_input ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    struct inquest_error error = {0};
    struct stat status = {0};

    if (given < 0 || fstat(given, &status) != 0)
        return walker->walk->fail(walker->walk->context, path, strerror(errno));
    AUTO_CLOSE int fd = S_ISREG(status.st_mode) ? take_fd(&given) : pipe_copy(given, &error);
    if (fd >= 0 && fstat(fd, &status) == 0) {
        struct file_reader bytes = {fd, &walker->heartbeat};
        struct found_elf file = {path, fd, (uint64_t)status.st_size, status.st_mtime};
        walker->expansion_left = FREE_EXPANSION + MAX_EXPANSION_RATIO * file.size;
        walk_content(walker, file_reader(&bytes), file, NULL, &error);
    }
    if (error.kind)
        walker->walk->fail(walker->walk->context, path, error.message);
}

static int compare_names(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

bool elf_walk(const struct elf_walk *walk, const char *path)
{
    struct walker walker = {walk};
    struct stat status;

    if (strcmp(path, "-") == 0) {
        walk_file(&walker, path, true);
        return !walker.has_ended;
    }
    FTS *tree = fts_open((char *[]){(char *)path, NULL}, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR,
                         compare_names);
    if (!tree) {
        walk->fail(walk->context, path, strerror(errno));
        return true;
    }
    for (FTSENT *entry; !walker.has_ended && (entry = fts_read(tree));) {
        int info = entry->fts_info;
        bool is_named = entry->fts_level == FTS_ROOTLEVEL;
        if (info == FTS_DNR || info == FTS_ERR || info == FTS_NS)
            walk->fail(walk->context, entry->fts_path, strerror(entry->fts_errno));
        else if (is_named ? info != FTS_D && info != FTS_DP
                          : stat(entry->fts_path, &status) == 0 && S_ISREG(status.st_mode))
            walk_file(&walker, entry->fts_path, false);
    }
    fts_close(tree);
    return !walker.has_ended;
}
