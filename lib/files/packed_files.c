#include "lib/files/packed_files.h"

#include <string.h>

/* So that the choice between two candidates does not depend on the order in which they came. */
static int compare_files(const void *left, const void *right)
{
    const struct inquest_packed_file *a = left, *b = right;
    return strcmp(a->path, b->path) ?: COMPARE(a->digest, b->digest);
}

/* A DWARF 5 supplement is sought by a checksum, and has no build-id. */
static bool is_wanted(const struct file_query *query, const struct inquest_packed_file *file)
{
    if (query->build_id && file->build_id)
        return strcmp(query->build_id, file->build_id) == 0;
    return query->path && strcmp(basename(query->path), file->name) == 0;
}

void packed_files_query(struct file_query *query)
{
    struct finder *finder = query->finder;

    if (!finder->are_packed_sorted)
        ARRAY_SORT(&finder->packed, compare_files);
    finder->are_packed_sorted = true;
    ARRAY_FOR_EACH (file, &finder->packed)
        if (is_wanted(query, file))
            query_packed_file(query, file);
    if (!query->found && finder->packed.count)
        query_trace(query, "the archives",
                    query->build_id ? "no usable file in them has the build-id"
                                    : "no usable file in them has the name");
}
