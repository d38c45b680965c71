#include "lib/files/source_folders.h"

#include "lib/base/array.h"
#include "lib/base/folder.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

/* The depth allows for "checkout/group/module/src/main/java/org". The other limits are for a
 * working folder such as "/". */
enum { MAX_DEPTH = 7, MAX_FOLDERS = 4000, MAX_ENTRIES = 50000 };

struct folder {
    const struct root *root;
    const char *parent, *path; /* within the root */
    unsigned depth;
};

struct source_folders {
    struct root working_folder;
    ARRAY(struct folder) list; /* shallowest first */
    size_t entry_count;
};

static void release(void *object)
{
    struct source_folders *folders = object;

    root_deinit(&folders->working_folder);
    free(folders->list.items);
}

/* Links are not followed. */
static bool is_folder(DIR *listing, const struct dirent *entry)
{
    struct stat status;

    if (entry->d_type != DT_UNKNOWN)
        return entry->d_type == DT_DIR;
    return fstatat(dirfd(listing), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
           S_ISDIR(status.st_mode);
}

static void add_children(struct source_folders *folders, struct folder folder, struct arena *arena)
{
    AUTO_DIR DIR *listing = folder_open_at(folder.root->fd, folder.path);

    for (const struct dirent *entry; listing && folders->list.count < MAX_FOLDERS &&
                                     folders->entry_count++ < MAX_ENTRIES &&
                                     (entry = readdir(listing));) {
        const char *path = *entry->d_name != '.' && is_folder(listing, entry)
                               ? arena_format(arena, "%s/%s", folder.path, entry->d_name)
                               : NULL;
        if (path)
            ARRAY_PUSH(&folders->list,
                       (struct folder){folder.root, folder.path, path, folder.depth + 1});
    }
}

const struct source_folders *source_folders_list(const struct root *roots, size_t count,
                                                 struct arena *arena)
{
    struct source_folders *folders = ARENA_NEW(arena, struct source_folders);
    struct inquest_error ignored;

    if (!folders)
        return NULL;
    bool has_working_folder = root_init(&folders->working_folder, ".", "working folder", &ignored);
    if (!arena_defer(arena, release, folders))
        return NULL;
    for (const struct root *root = roots; root < roots + count; root++)
        if (root->fd >= 0 && !root->open_file)
            ARRAY_PUSH(&folders->list, (struct folder){root, .path = "."});
    if (has_working_folder)
        ARRAY_PUSH(&folders->list, (struct folder){&folders->working_folder, .path = "."});
    for (size_t i = 0; i < folders->list.count && folders->list.count < MAX_FOLDERS &&
                       folders->list.items[i].depth < MAX_DEPTH;
         i++)
        add_children(folders, folders->list.items[i], arena);
    return folders;
}

static bool is_same_file(int one, int other)
{
    struct stat first, second;

    return fstat(one, &first) == 0 && fstat(other, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

int source_folders_open(const struct source_folders *folders, const char *path)
{
    size_t length = strcspn(path, "/");
    AUTO_CLOSE int found = -1;
    char whole[PATH_MAX];

    ARRAY_FOR_EACH (folder, &folders->list) {
        const char *name = basename(folder->path);
        if (!folder->parent || strncmp(name, path, length) != 0 || name[length] ||
            snprintf(whole, sizeof whole, "%s/%s", folder->parent, path) >= (int)sizeof whole)
            continue;
        AUTO_CLOSE int fd = root_open(folder->root, whole);
        if (fd >= 0 && found >= 0 && !is_same_file(fd, found))
            return -1;
        if (found < 0)
            found = take_fd(&fd);
    }
    return take_fd(&found);
}
