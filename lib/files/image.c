#include "lib/files/image.h"

#include <xxhash.h>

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
    table_deinit(&image->namings);
    warnings_deinit(&image->warnings);
    free(image);
}

static bool image_is(const struct image *image, const char *path, const char *build_id,
                     const struct elf_file *binary)
{
    if (strcmp(image->path, path) != 0 || !image->binary != !binary)
        return false;
    if (binary)
        return memcmp(&image->binary->stamp, &binary->stamp, sizeof binary->stamp) == 0;
    return image->build_id && build_id && strcmp(image->build_id, build_id) == 0;
}

static uint64_t path_hash(const char *path)
{
    return XXH3_64bits(path, strlen(path));
}

struct image *image_set_candidates(const struct image_set *store, const char *path)
{
    return table_get(&store->by_path, path_hash(path));
}

struct image *image_set_get(struct image_set *store, struct finder *finder, const char *path,
                            const char *build_id, struct elf_file *binary)
{
    struct image *alike = image_set_candidates(store, path), *image = alike;

    while (image && !image_is(image, path, build_id, binary))
        image = image->next_alike;
    if (image) {
        elf_file_destroy(binary);
    } else if ((image = image_create(finder, path, build_id, binary))) {
        image->next = store->first;
        image->next_alike = alike;
        store->first = image;
        table_put(&store->by_path, path_hash(path), image);
    }
    return image;
}

void image_set_deinit(struct image_set *store)
{
    struct image *next;

    for (struct image *image = store->first; image; image = next) {
        next = image->next;
        image_destroy(image);
    }
    table_deinit(&store->by_path);
}
