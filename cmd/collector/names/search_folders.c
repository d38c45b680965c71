#include "cmd/collector/names/search_folders.h"

#include "cmd/common/messages.h"
#include "lib/base/clock.h"
#include "lib/base/folder.h"

#include <fcntl.h>
#include <fts.h>
#include <sys/stat.h>
#include <xxhash.h>

/* Stands for every file that is of no use. */
static struct build_file useless;

struct walk {
    struct names *names;
    struct table earlier, *files;
    bool has_changed, has_failed;
};

static void free_files(struct table *files)
{
    for (size_t i = 0; i < files->capacity; i++)
        if (files->slots[i].value != &useless)
            free(files->slots[i].value);
    table_deinit(files);
}

void folder_index_deinit(struct folder_index *index)
{
    free_files(&index->files);
}

/* NULL if it is not the file's fault that it could not be parsed. */
static struct build_file *inspect(struct walk *walk, const FTSENT *entry, uint64_t key)
{
    struct build_file *known = table_get(&walk->earlier, key), file;
    struct inquest_error error;

    if (known == &useless)
        return known;
    if (known) {
        file = *known;
    } else if (!parser_inspect(&walk->names->finder.parser, entry->fts_path, &file, &error)) {
        walk->has_failed = error.kind == INQUEST_ERROR_SYSTEM;
        if (walk->has_failed && !walk->names->is_stopping)
            complain("cannot read the search folders: %s", error.message);
        return walk->has_failed ? NULL : &useless;
    }
    known = malloc(sizeof file);
    return known ? memcpy(known, &file, sizeof file) : NULL;
}

static void link_file(struct walk *walk, const FTSENT *entry, const struct build_file *file)
{
    const struct store *store = &walk->names->store;
    struct stored_name name = stored_name(FILE_FOUND, file->id, file->contents);
    struct timespec changed = entry->fts_statp->st_ctim;

    if (stored_name_exists(store->folder, name.text))
        return;
    store_link_supplement(store, file);
    unlinkat(store->folder, name.text, 0);
    walk->has_changed |= symlinkat(entry->fts_path, store->folder, name.text) == 0 &&
                         utimensat(store->folder, name.text, (struct timespec[]){changed, changed},
                                   AT_SYMLINK_NOFOLLOW) == 0 &&
                         stored_name_exists(store->folder, name.text);
}

static void visit(struct walk *walk, const FTSENT *entry)
{
    uint64_t key = XXH3_64bits_withSeed(entry->fts_path, entry->fts_pathlen,
                                        nanoseconds(entry->fts_statp->st_ctim));
    struct build_file *file = table_get(walk->files, key) ? NULL : inspect(walk, entry, key);

    if (file && file != &useless)
        link_file(walk, entry, file);
    if (file && !table_put(walk->files, key, file) && file != &useless)
        free(file);
}

static bool is_in_search_folder(const struct names *names, const char *path)
{
    ARRAY_FOR_EACH (folder, &names->search) {
        size_t length = strlen(*folder);
        if (strncmp(path, *folder, length) == 0 && (path[length] == '/' || length == 1))
            return true;
    }
    return false;
}

static void remove_stale_links(struct walk *walk)
{
    AUTO_DIR DIR *links = folder_open_at(walk->names->store.folder, FOUND_FOLDER);

    for (const char *name; (name = folder_next(links));) {
        char target[PATH_MAX] = "";
        if (readlinkat(dirfd(links), name, target, sizeof target - 1) < 0 ||
            !is_in_search_folder(walk->names, target) || !stored_name_exists(dirfd(links), name))
            walk->has_changed |= unlinkat(dirfd(links), name, 0) == 0;
    }
}

void folder_index_update(struct folder_index *index, struct names *names)
{
    struct walk walk = {names, index->files, &index->files};
    /* The parser's arguments end with the search folders. */
    FTS *tree = names->search.count
                    ? fts_open(names->parser_argv.items + 2, FTS_PHYSICAL | FTS_NOCHDIR, NULL)
                    : NULL;

    index->files = (struct table){0};
    remove_stale_links(&walk);
    for (const FTSENT *entry;
         tree && !walk.has_failed && !names->is_stopping && (entry = fts_read(tree));)
        if (entry->fts_info == FTS_F)
            visit(&walk, entry);
    if (tree)
        fts_close(tree);
    parser_stop(&names->finder.parser);
    free_files(&walk.earlier);
    names->store.version += walk.has_changed;
}
