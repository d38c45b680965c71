/* Names for a build that is known only from a stored report. */
#include "lib/api/handles.h"
#include "lib/symbols/symbolize.h"

static bool accept_binary(struct file_query *query, const struct elf_file *file)
{
    return query_accept_build_id(query, file) && elf_file_section(file, ".text");
}

static struct image *find_image(struct inquest_session *session, const char *path,
                                const char *build_id)
{
    struct finder *finder = &session->finder;
    struct warnings ignored = {0};
    struct file_query query = {finder, build_id, path, accept_binary, NULL, &ignored};

    for (struct image *image = image_store_candidates(&session->images, path); image;
         image = image->next_alike)
        if (image->build_id && strcmp(image->build_id, build_id) == 0 &&
            strcmp(image->path, path) == 0)
            return image;
    if (finder->options.executable)
        query_path(&query, &finder->host, "%s", finder->options.executable);
    query_path(&query, &finder->sysroot, "%s", path);
    query_stores(&query, "");
    warnings_deinit(&ignored);
    return image_store_get(&session->images, finder, path, build_id, query.found);
}

enum inquest_module_status
inquest_symbolize_build(struct inquest_session *session, const char *path, const char *build_id,
                        uint64_t offset, const struct inquest_location **locations, size_t *count)
{
    ENTER_SESSION(session);
    size_t length = strlen(build_id);
    struct image *image = length > 2 && strspn(build_id, "0123456789abcdef") == length
                              ? find_image(session, path, build_id)
                              : NULL;
    const struct elf_file *file = !image          ? NULL
                                  : image->binary ? image->binary
                                                  : image_debug_file(image);
    const struct elf_segment *first = file ? elf_layout_find(&file->layout, PT_LOAD) : NULL;
    /* A module starts at the page that holds its ELF header. */
    const struct naming *naming =
        first ? image_symbolize(image, first->address - first->offset + offset) : NULL;

    if (!naming)
        return INQUEST_MODULE_MISSING;
    *locations = naming->locations;
    *count = naming->count;
    return image_status(image);
}
