#include "lib/files/search_index.h"

#include <fts.h>

struct indexed_file {
    const struct root *root;
    const char *path, *build_id;
};

struct search_index {
    ARRAY(struct indexed_file) files;
};

static bool add_to_index(struct file_query *query, const struct elf_file *file)
{
    struct finder *finder = query->finder;
    const char *id = file->identity.build_id;
    struct indexed_file entry = {file->root, arena_string(&finder->arena, file->path),
                                 id ? arena_string(&finder->arena, id) : NULL};

    if (entry.path)
        ARRAY_PUSH(&finder->index->files, entry);
    return false;
}

/* So that the choice between two copies does not depend on the file system. */
static int compare_names(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static void index_folder(struct finder *finder, const struct root *root)
{
    /* Trouble with a file that nobody asked for is no concern of any report. */
    struct warnings ignored = {0};
    struct file_query query = {.finder = finder, .accept = add_to_index, .warnings = &ignored};
    char *paths[] = {(char *)root->path, NULL};
    FTS *walk = fts_open(paths, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, compare_names);
    size_t root_length = strlen(root->path);

    while (root_length && root->path[root_length - 1] == '/')
        root_length--;
    for (FTSENT *entry; walk && (entry = fts_read(walk));) {
        /* A link may lead anywhere on the host, which a sysroot rules out. */
        if (entry->fts_info == FTS_SL && !finder->options.sysroot)
            query_path(&query, &finder->host, "%s", entry->fts_path);
        else if (entry->fts_info == FTS_F)
            query_path(&query, root, "%s", entry->fts_path + root_length);
    }
    if (walk)
        fts_close(walk);
    warnings_deinit(&ignored);
}

static void index_release(void *index)
{
    free(((struct search_index *)index)->files.items);
}

void search_index_query(struct file_query *query)
{
    struct finder *finder = query->finder;

    if (!finder->index) {
        struct search_index *index = ARENA_NEW(&finder->arena, struct search_index);
        if (!index || !arena_defer(&finder->arena, index_release, index))
            return;
        finder->index = index;
        for (size_t i = 0; i < finder->search_count; i++)
            index_folder(finder, &finder->search[i]);
    }
    ARRAY_FOR_EACH (file, &finder->index->files) {
        bool wanted = query->build_id
                          ? file->build_id && strcmp(file->build_id, query->build_id) == 0
                          : query->path && strcmp(basename(file->path), basename(query->path)) == 0;
        if (wanted)
            query_path(query, file->root, "%s", file->path);
    }
    for (size_t i = 0; !query->found && i < finder->search_count; i++)
        query_trace(query, finder->search[i].path,
                    query->build_id ? "no usable file under it has the build-id"
                                    : "no usable file under it has the name");
}
