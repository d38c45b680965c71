#include "lib/files/image.h"

#include "lib/elf/go_table.h"
#include "lib/elf/symbol_source.h"
#include "lib/elf/symbol_table.h"

#include <xxhash.h>

struct image *image_create(struct finder *finder, const char *path, const char *build_id,
                           struct elf_file *binary)
{
    struct image *image = calloc(1, sizeof *image);

    if (!image) {
        elf_file_destroy(binary);
        return NULL;
    }
    image->finder = finder;
    image->memo.arena = &image->arena;
    image->binary = elf_file_keep(binary, &image->arena);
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
    table_deinit(&image->references);
    memo_deinit(&image->memo);
    warnings_deinit(&image->warnings);
    free(image);
}

struct symbol_table *image_symbols(struct image *image)
{
    if (image->symbols)
        return image->symbols;
    const struct elf_section *section = elf_file_section(image->binary, ".gnu_debugdata");
    image->symbols = symbol_table_create(image->binary, image_debug_file(image), &image->memo);
    if (section && !symbol_table_is_full(image->symbols)) {
        finder_blame(image->finder, image->binary);
        const struct elf_file *mini =
            mini_debug_info_open(image->binary, section, &image->arena, &image->warnings);
        image->names_impaired |= !mini;
        symbol_table_add_file(image->symbols, mini);
        finder_blame(image->finder, NULL);
    }
    return image->symbols;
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

struct image *image_set_candidates(const struct image_set *set, const char *path)
{
    return table_get(&set->by_path, path_hash(path));
}

struct image *image_set_get(struct image_set *set, struct finder *finder, const char *path,
                            const char *build_id, struct elf_file *binary)
{
    struct image *alike = image_set_candidates(set, path), *image = alike;

    while (image && !image_is(image, path, build_id, binary))
        image = image->next_alike;
    if (image) {
        elf_file_destroy(binary);
    } else if ((image = image_create(finder, path, build_id, binary))) {
        image->next = set->first;
        image->next_alike = alike;
        set->first = image;
        table_put(&set->by_path, path_hash(path), image);
    }
    return image;
}

void image_set_deinit(struct image_set *set)
{
    struct image *next;

    for (struct image *image = set->first; image; image = next) {
        next = image->next;
        image_destroy(image);
    }
    table_deinit(&set->by_path);
}

const struct go_module *image_go_tables(struct image *image)
{
    static const struct go_module none;

    if (!image->go)
        image->go = go_table_open(image->binary, &image->arena) ?: &none;
    return image->go;
}
