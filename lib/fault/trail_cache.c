#include "lib/fault/trail_cache.h"

#include "lib/base/cleanup.h"
#include "lib/elf/own_build.h"
#include "lib/frames/cache_folder.h"

#include <stdio.h>
#include <xxhash.h>

/* Crashes share a few files, so that they never crowd out the names. */
enum { FILE_COUNT = 16, MAX_CHUNKS = 512 };
enum { IS_EARLIER = 1, IS_INDEX = 2, IS_ZERO = 4 };

struct cache_key {
    const char *folder;
    char name[16];
    uint64_t stamp;
};

/* The folder is NULL if there is no cache. */
static struct cache_key key_of(const struct fault_scene *scene)
{
    struct unwinder *unwinder = scene->model->unwinder;
    const struct snapshot *snapshot = unwinder->map->snapshot;
    const char *folder = unwinder->map->finder->options.cache;
    const char *program = folder ? own_build_id(&unwinder->arena) : NULL;
    uint64_t facts[] = {XXH3_64bits(snapshot->id, sizeof snapshot->id),
                        scene->thread,
                        scene->frames->pc,
                        snapshot->space.pieces.count,
                        snapshot->truncation.size,
                        program ? XXH3_64bits(program, strlen(program)) : 0};
    struct cache_key key = {program ? folder : NULL, .stamp = XXH3_64bits(facts, sizeof facts)};

    snprintf(key.name, sizeof key.name, "trail-%x", (unsigned)(key.stamp % FILE_COUNT));
    return key;
}

static uint64_t add_chunk(struct module_map *map, uint64_t start, uint64_t digest)
{
    uint8_t bytes[CHUNK_SIZE];
    size_t size =
        address_space_read(&map->snapshot->space, start, bytes, CHUNK_SIZE - start % CHUNK_SIZE);

    return XXH3_64bits_withSeed(bytes, size, digest);
}

static uint64_t add_module(struct module_map *map, struct module *module, bool is_named,
                           uint64_t digest)
{
    struct image *image =
        is_named ? module_image_for_names(map, module) : module_image(map, module);
    const struct elf_file *files[] = {image ? image->binary : NULL,
                                      image && is_named ? image_debug_file(image) : NULL,
                                      image && is_named ? image_supplement(image) : NULL};

    for (size_t i = 0; i < LENGTH(files); i++)
        digest = XXH3_64bits_withSeed(files[i] ? &files[i]->stamp : &(struct file_stamp){0},
                                      sizeof(struct file_stamp), digest);
    return digest;
}

static void write_number(FILE *out, uint64_t number)
{
    uint8_t bytes[8];

    bytes_encode(bytes, sizeof bytes, (struct byte_format){0}, number);
    fwrite(bytes, 1, sizeof bytes, out);
}

static void write_text(FILE *out, const char *text)
{
    fputs(text ? text : "", out);
    fputc('\0', out);
}

static const char *read_text(struct bytes *bytes)
{
    const char *text = bytes_string(bytes);

    return text && *text ? text : NULL;
}

/* Two lists, each ending with 0, then a digest of what they name. */
static void write_sources(FILE *out, struct module_map *map)
{
    const struct table *chunks = &map->snapshot->space.chunks_read;
    uint64_t digest = 0, starts[MAX_CHUNKS];
    size_t count = 0;

    for (size_t i = 0; i < chunks->capacity && count < MAX_CHUNKS; i++)
        if (chunks->slots[i].value && chunks->slots[i].key)
            starts[count++] = chunks->slots[i].key;
    for (size_t i = 0; i < count; i++) {
        write_number(out, starts[i]);
        digest = add_chunk(map, starts[i], digest);
    }
    write_number(out, 0);
    for (size_t i = 0; i < map->modules.count; i++) {
        struct module *module = map->modules.items[i];
        bool is_named = module->info.status != INQUEST_MODULE_NOT_NEEDED;
        if (!module->sought)
            continue;
        write_number(out, i + 1);
        fputc(is_named, out);
        digest = add_module(map, module, is_named, digest);
    }
    write_number(out, 0);
    write_number(out, digest);
}

static bool are_sources_unchanged(struct bytes *bytes, struct module_map *map)
{
    uint64_t digest = 0;

    for (uint64_t start; (start = bytes_unsigned(bytes, 8));)
        digest = add_chunk(map, start, digest);
    for (uint64_t number; (number = bytes_unsigned(bytes, 8)) && number <= map->modules.count;)
        digest = add_module(map, map->modules.items[number - 1], bytes_u8(bytes), digest);
    return bytes_unsigned(bytes, 8) == digest && !bytes->failed;
}

bool trail_cache_read(const struct fault_scene *scene, struct inquest_fault *fault)
{
    struct unwinder *unwinder = scene->model->unwinder;
    struct cache_key key = key_of(scene);
    struct bytes bytes = key.folder ? cache_read(key.folder, key.name, key.stamp, &unwinder->arena)
                                    : (struct bytes){0};
    struct inquest_fault kept = *fault;

    if (!bytes_left(&bytes) || !are_sources_unchanged(&bytes, unwinder->map))
        return false;
    kept.operand = read_text(&bytes);
    kept.register_name = read_text(&bytes);
    kept.target = read_text(&bytes);
    kept.called = read_text(&bytes);
    kept.trail_count = bytes_u8(&bytes);
    struct inquest_trail_step *steps =
        arena_allocate(&unwinder->arena, kept.trail_count + 1, sizeof *steps);
    for (size_t i = 0; steps && i < kept.trail_count; i++) {
        unsigned flags = bytes_u8(&bytes);
        steps[i] = (struct inquest_trail_step){.earlier = flags & IS_EARLIER,
                                               .is_index = flags & IS_INDEX,
                                               .is_zero = flags & IS_ZERO};
        steps[i].function = bytes_string(&bytes);
        steps[i].expression = bytes_string(&bytes);
        steps[i].file = read_text(&bytes);
        steps[i].line = (unsigned)bytes_unsigned(&bytes, 8);
    }
    kept.trail = steps;
    if (steps && !bytes.failed)
        *fault = kept;
    return steps && !bytes.failed;
}

void trail_cache_write(const struct fault_scene *scene, const struct inquest_fault *fault)
{
    struct module_map *map = scene->model->unwinder->map;
    struct cache_key key = key_of(scene);
    AUTO_FREE char *data = NULL;
    size_t size = 0;
    FILE *out = key.folder && map->snapshot->space.chunks_read.count <= MAX_CHUNKS
                    ? open_memstream(&data, &size)
                    : NULL;

    if (!out)
        return;
    write_sources(out, map);
    write_text(out, fault->operand);
    write_text(out, fault->register_name);
    write_text(out, fault->target);
    write_text(out, fault->called);
    fputc((int)fault->trail_count, out);
    for (size_t i = 0; i < fault->trail_count; i++) {
        const struct inquest_trail_step *step = &fault->trail[i];
        fputc(step->earlier * IS_EARLIER | step->is_index * IS_INDEX | step->is_zero * IS_ZERO,
              out);
        write_text(out, step->function);
        write_text(out, step->expression);
        write_text(out, step->file);
        write_number(out, step->line);
    }
    bool failed = ferror(out);
    if (fclose(out) == 0 && !failed && !shortage_check())
        cache_write(key.folder, key.name, key.stamp,
                    bytes_over(data, size, (struct byte_format){0}));
}
