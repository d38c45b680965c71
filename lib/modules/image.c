#include "lib/modules/image.h"

#include <libdeflate.h>

const struct elf_file *image_keep(struct image *image, struct elf_file *file)
{
    return file && arena_defer(&image->arena, elf_file_destroy, file) ? file : NULL;
}

struct image *image_create(struct finder *finder, const char *path, const char *build_id,
                           struct elf_file *binary)
{
    struct image *image = calloc(1, sizeof *image);

    if (!image) {
        elf_file_destroy(binary);
        return NULL;
    }
    image->finder = finder;
    image->binary = image_keep(image, binary);
    image->path = arena_string(&image->arena, path);
    image->build_id = build_id ? arena_string(&image->arena, build_id) : NULL;
    if (!image->path) {
        image_destroy(image);
        return NULL;
    }
    return image;
}

void image_destroy(void *object)
{
    struct image *image = object;

    arena_deinit(&image->arena);
    warnings_deinit(&image->warnings);
    free(image);
}

static bool image_is(const struct image *image, const char *path, const char *build_id,
                     const struct elf_file *binary)
{
    if (strcmp(image->path, path) != 0 || !image->binary != !binary)
        return false;
    if (binary)
        return image->binary->device == binary->device && image->binary->inode == binary->inode;
    return image->build_id && build_id && strcmp(image->build_id, build_id) == 0;
}

struct image *image_store_get(struct image_store *store, struct finder *finder, const char *path,
                              const char *build_id, struct elf_file *binary)
{
    struct image *image = store->first;

    while (image && !image_is(image, path, build_id, binary))
        image = image->next;
    if (image) {
        elf_file_destroy(binary);
    } else if ((image = image_create(finder, path, build_id, binary))) {
        image->next = store->first;
        store->first = image;
    }
    return image;
}

void image_store_deinit(struct image_store *store)
{
    struct image *next;

    for (struct image *image = store->first; image; image = next) {
        next = image->next;
        image_destroy(image);
    }
}

/* What a debug file must have to belong to the image. */
struct debug_wish {
    uint32_t checksum; /* from .gnu_debuglink */
    const char *section;
};

static bool accept_debug_file(struct file_query *query, const struct elf_file *file)
{
    const struct debug_wish *wish = query->context;

    if (!elf_file_section(file, wish->section))
        return false;
    /* The checksum means reading the whole file, so it counts only where there is no build-id. */
    if (query->build_id
            ? query_accept_build_id(query, file)
            : libdeflate_crc32(0, file->bytes.at, bytes_left(&file->bytes)) == wish->checksum)
        return true;
    warnings_add(query->warnings, "debug-file-mismatch",
                 "%s is the debug file of another build, and was not used", file->shown_path);
    return false;
}

static void query_debug_link(struct file_query *query, const struct image *image)
{
    const struct root *sysroot = &query->finder->sysroot;
    int folder = folder_length(image->path);
    const char *name = query->path;

    if (!name)
        return;
    query_path(query, sysroot, "%.*s%s", folder, image->path, name);
    query_path(query, sysroot, "%.*s.debug/%s", folder, image->path, name);
    query_path(query, sysroot, "/usr/lib/debug/%.*s%s", folder, image->path, name);
    query_beside(query, image->binary, name);
}

static struct elf_file *find_debug_file(struct image *image, const char *section, bool may_fetch)
{
    struct bytes link = elf_file_contents(image->binary, ".gnu_debuglink", &image->arena);
    const char *name = bytes_string(&link);
    struct debug_wish wish = {.section = section};
    struct file_query query = {image->finder,     image->build_id, NULL,
                               accept_debug_file, &wish,           &image->warnings};

    bytes_skip(&link, -(strlen(name) + 1) & 3);
    wish.checksum = bytes_u32(&link);
    query.path = link.failed ? NULL : name;
    query_debug_link(&query, image);
    query_stores(&query, ".debug");
    if (may_fetch)
        query_fetch(&query, INQUEST_ARTIFACT_DEBUG_INFO);
    return query.found;
}

const struct elf_file *image_debug_file(struct image *image)
{
    if (image->debug_sought)
        return image->debug;
    image->debug_sought = true;
    if (elf_file_section(image->binary, ".debug_info"))
        return image->debug = image->binary;

    image->debug = image_keep(image, find_debug_file(image, ".debug_info", true));
    /* An unstripped copy of a program built without -g still has its names. */
    if (!image->debug && !elf_file_section(image->binary, ".symtab"))
        image->debug = image_keep(image, find_debug_file(image, ".symtab", false));
    return image->debug;
}

/* DWARF 5's .debug_sup: a version, a flag, a path and a checksum. */
static const char *read_debug_sup(const struct elf_file *file, struct arena *arena,
                                  const char **path)
{
    struct bytes bytes = bytes_from(elf_file_contents(file, ".debug_sup", arena), 3);

    *path = bytes_string(&bytes);
    uint64_t size = bytes_uleb(&bytes);
    return build_id_text(bytes_take(&bytes, size), arena);
}

static bool accept_supplement(struct file_query *query, const struct elf_file *file)
{
    struct image *image = query->context;
    const char *path, *checksum = read_debug_sup(file, &image->arena, &path);

    return query_accept_build_id(query, file) ||
           (checksum && !*path && strcmp(checksum, query->build_id) == 0);
}

const struct elf_file *image_supplement(struct image *image, const char **wanted)
{
    struct bytes link = elf_file_contents(image->debug, ".gnu_debugaltlink", &image->arena);
    const char *path = bytes_string(&link), *id = build_id_text(link, &image->arena);

    if (!id)
        id = read_debug_sup(image->debug, &image->arena, &path);
    *wanted = id ? path : NULL;
    if (!id)
        return NULL;

    struct file_query query = {image->finder, id, path, accept_supplement, image, &image->warnings};
    if (*path == '/')
        query_path(&query, &image->finder->sysroot, "%s", path);
    else
        query_beside(&query, image->debug, path);
    query_stores(&query, ".debug");
    query_fetch(&query, INQUEST_ARTIFACT_DEBUG_INFO);
    return image_keep(image, query.found);
}
