#include "cmd/collector/names/search_folders.h"

#include "cmd/common/messages.h"
#include "lib/base/clock.h"
#include "lib/base/folder.h"
#include "lib/base/known_code.h"

#include <fcntl.h>
#include <fts.h>
#include <sys/stat.h>
#include <xxhash.h>

/* Stands for every file that is of no use. */
static struct build_file unusable_file;

struct walk {
    struct names *names;
    struct table earlier, *files;
    bool has_changed, has_failed, has_split_dwarf, has_new_split_dwarf;
};

static void free_files(struct table *files)
{
    for (size_t i = 0; i < files->capacity; i++)
        if (files->slots[i].value != &unusable_file)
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

    if (known == &unusable_file)
        return known;
    if (known) {
        file = *known;
    } else if (!parser_inspect(&walk->names->finder.parser, entry->fts_path, &file, &error)) {
        walk->has_failed = error.kind == INQUEST_ERROR_SYSTEM;
        if (walk->has_failed && !walk->names->is_stopping)
            complain("cannot read the search folders: %s", error.message);
        return walk->has_failed ? NULL : &unusable_file;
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

    if (text_matches_any(entry->fts_name, (const char *const[]){"*.dwo", "*.dwp", NULL})) {
        walk->has_split_dwarf = true;
        walk->has_new_split_dwarf |= !table_get(&walk->earlier, key);
    }
    if (file && file != &unusable_file)
        link_file(walk, entry, file);
    if (file && !table_put(walk->files, key, file) && file != &unusable_file)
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

/* Nothing says which build a file of split DWARF belongs to. The namer then takes each build for
 * new, and queues the reports that still wait for it. */
static void reconsider_builds(struct database_writer *writer, void *unused)
{
    (void)unused;
    database_run(&writer->database, "UPDATE builds SET contents = NULL WHERE contents & ?",
                 VALUES(NUMBER(HAS_DWARF)));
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
    if (walk.has_split_dwarf)
        (void)!symlinkat(".", names->store.folder, SPLIT_DWARF_MARK);
    else if (!names->is_stopping)
        unlinkat(names->store.folder, SPLIT_DWARF_MARK, 0);
    names->store.version += walk.has_changed || walk.has_new_split_dwarf;
    if (walk.has_new_split_dwarf)
        database_writer_transact(names->writer, reconsider_builds, NULL,
                                 &(struct inquest_error){0});
}
