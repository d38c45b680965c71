#include "lib/frames/name_cache.h"

#include "lib/base/cleanup.h"
#include "lib/elf/own_build.h"
#include "lib/frames/cache_folder.h"

#include <elfutils/libdwfl.h>
#include <stdio.h>
#include <xxhash.h>

/* Naming from a smaller file takes less time than keeping the names. */
enum { WORTH_CACHING = 128 << 10 };
enum { HAS_FUNCTION = 1, HAS_FILE = 2, IS_INLINED = 4, IS_GLOBAL = 8 };
enum { NAMING_RECORD, REFERENCES_RECORD, MEMO_RECORD };

/* One of the three. */
struct record {
    const struct naming *naming;
    const struct references *references;
    const struct memo_answer *answer;
};

struct name_cache {
    const char *name;
    uint64_t stamp;
    ARRAY(struct record) records; /* oldest first */
    bool is_changed;
};

static struct file_stamp stamp_of(const struct elf_file *file)
{
    return file ? file->stamp : (struct file_stamp){0};
}

/* Hashes all that names depend on, except inquest's own build, which is in the file's name. */
static uint64_t stamp_for(struct image *image)
{
    const struct file_stamp files[] = {stamp_of(image->binary), stamp_of(image->debug),
                                       stamp_of(image_supplement(image))};
    const char *libdw = dwfl_version(NULL);

    return XXH3_64bits_withSeed(files, sizeof files, XXH3_64bits(libdw, strlen(libdw)));
}

static bool is_cacheable(struct image *image)
{
    const struct elf_file *source = image_debug_file(image) ? image->debug : image->binary;

    return image->finder->options.cache && image->build_id && source &&
           source->stamp.size >= WORTH_CACHING && (!image->binary || image->binary->stamp.inode);
}

static struct naming *read_locations(struct bytes *bytes, uint64_t address, struct arena *arena)
{
    size_t count = bytes_u16(bytes);
    struct inquest_location *locations = arena_allocate(arena, count, sizeof *locations);

    for (size_t i = 0; locations && i < count; i++) {
        unsigned flags = bytes_u8(bytes);
        locations[i].line = bytes_u32(bytes);
        locations[i].function = flags & HAS_FUNCTION ? bytes_string(bytes) : NULL;
        locations[i].file = flags & HAS_FILE ? bytes_string(bytes) : NULL;
        locations[i].inlined = flags & IS_INLINED;
    }
    struct naming naming = {address, locations, count};
    return locations && count && !bytes->failed ? arena_copy(arena, &naming, sizeof naming) : NULL;
}

static const struct naming *read_naming(struct bytes *bytes, struct arena *arena)
{
    uint64_t address = bytes_unsigned(bytes, 8);
    size_t rival_count = bytes_u8(bytes);
    const char **rivals =
        rival_count ? arena_allocate(arena, rival_count + 1, sizeof *rivals) : NULL;
    struct naming *first = rival_count && !rivals ? NULL : read_locations(bytes, address, arena),
                  *last = first;

    for (size_t i = 0; last && i < rival_count; i++) {
        struct naming *next = read_locations(bytes, address, arena);
        rivals[i] = next ? naming_outermost(next)->function : NULL;
        last->next_folded = next;
        last = next;
    }
    if (!last)
        return NULL;
    first->rivals = rivals;
    return first;
}

static const struct references *read_references(struct bytes *bytes, struct arena *arena)
{
    uint64_t question = bytes_unsigned(bytes, 8);
    size_t count = bytes_u8(bytes);
    struct function_reference *items = arena_allocate(arena, count + 1, sizeof *items);

    for (size_t i = 0; items && i < count; i++) {
        unsigned flags = bytes_u8(bytes);
        items[i].site = bytes_unsigned(bytes, 8);
        items[i].entry = bytes_unsigned(bytes, 8);
        items[i].identity = bytes_unsigned(bytes, 8);
        items[i].symbol = flags & HAS_FUNCTION ? bytes_string(bytes) : NULL;
        items[i].is_global = flags & IS_GLOBAL;
    }
    struct references references = {question, items, count};
    return items && !bytes->failed ? arena_copy(arena, &references, sizeof references) : NULL;
}

static const struct memo_answer *read_answer(struct bytes *bytes, struct memo *memo)
{
    uint64_t question = bytes_unsigned(bytes, 8);
    size_t count = bytes_u16(bytes);
    struct memo_answer *answer =
        !bytes->failed && count * 8 <= bytes_left(bytes) ? memo_add(memo, question, count) : NULL;

    for (size_t i = 0; answer && i < count; i++)
        answer->numbers[i] = bytes_unsigned(bytes, 8);
    return answer;
}

static bool read_record(struct bytes *bytes, struct image *image, struct record *record)
{
    unsigned kind = bytes_u8(bytes);

    *record = (struct record){0};
    if (kind == MEMO_RECORD)
        return (record->answer = read_answer(bytes, &image->memo));
    if (kind == NAMING_RECORD)
        return (record->naming = read_naming(bytes, &image->arena)) &&
               table_put(&image->namings, record->naming->address, (void *)record->naming);
    return (record->references = read_references(bytes, &image->arena)) &&
           table_put(&image->references, record->references->question, (void *)record->references);
}

static void write_number(FILE *out, uint64_t number, size_t size)
{
    uint8_t bytes[8];

    bytes_encode(bytes, size, (struct byte_format){0}, number);
    fwrite(bytes, 1, size, out);
}

static void write_locations(FILE *out, const struct naming *naming)
{
    write_number(out, naming->count, 2);
    for (size_t i = 0; i < naming->count; i++) {
        const struct inquest_location *location = &naming->locations[i];
        fputc((location->function ? HAS_FUNCTION : 0) | (location->file ? HAS_FILE : 0) |
                  (location->inlined ? IS_INLINED : 0),
              out);
        write_number(out, location->line, 4);
        if (location->function)
            fwrite(location->function, 1, strlen(location->function) + 1, out);
        if (location->file)
            fwrite(location->file, 1, strlen(location->file) + 1, out);
    }
}

static void write_naming(FILE *out, const struct naming *naming)
{
    size_t rival_count = 0;

    for (const struct naming *each = naming->next_folded; each; each = each->next_folded)
        rival_count++;
    fputc(NAMING_RECORD, out);
    write_number(out, naming->address, 8);
    write_number(out, rival_count, 1);
    for (; naming; naming = naming->next_folded)
        write_locations(out, naming);
}

static void write_references(FILE *out, const struct references *references)
{
    fputc(REFERENCES_RECORD, out);
    write_number(out, references->question, 8);
    write_number(out, references->count, 1);
    for (size_t i = 0; i < references->count; i++) {
        const struct function_reference *item = &references->items[i];
        fputc((item->symbol ? HAS_FUNCTION : 0) | (item->is_global ? IS_GLOBAL : 0), out);
        write_number(out, item->site, 8);
        write_number(out, item->entry, 8);
        write_number(out, item->identity, 8);
        if (item->symbol)
            fwrite(item->symbol, 1, strlen(item->symbol) + 1, out);
    }
}

static void write_answer(FILE *out, const struct memo_answer *answer)
{
    fputc(MEMO_RECORD, out);
    write_number(out, answer->question, 8);
    write_number(out, answer->count, 2);
    for (size_t i = 0; i < answer->count; i++)
        write_number(out, answer->numbers[i], 8);
}

static void cache_release(void *cache)
{
    free(((struct name_cache *)cache)->records.items);
}

struct name_cache *name_cache_open(struct image *image)
{
    struct arena *arena = &image->arena;
    const char *program = is_cacheable(image) ? own_build_id(arena) : NULL;
    struct name_cache *cache = program ? ARENA_NEW(arena, struct name_cache) : NULL;

    if (!cache || !arena_defer(arena, cache_release, cache) ||
        !(cache->name = arena_format(arena, "%s-%.16s", image->build_id, program)))
        return NULL;
    cache->stamp = stamp_for(image);

    struct bytes kept = cache_read(image->finder->options.cache, cache->name, cache->stamp, arena);
    finder_trace(image->finder, "cached names of %s: %s: %s", image->path,
                 image->finder->options.cache,
                 bytes_left(&kept) ? "taken" : "none for these files");
    for (struct record record; bytes_left(&kept) && read_record(&kept, image, &record);)
        ARRAY_PUSH(&cache->records, record);
    return cache;
}

void name_cache_add(struct name_cache *cache, const struct naming *naming)
{
    if (cache && !namings_are_split(naming))
        cache->is_changed |= ARRAY_PUSH(&cache->records, (struct record){naming});
}

void name_cache_add_references(struct name_cache *cache, const struct references *references)
{
    if (cache)
        cache->is_changed |= ARRAY_PUSH(&cache->records, (struct record){.references = references});
}

static void save(const struct name_cache *cache, const char *folder)
{
    AUTO_FREE char *data = NULL;
    AUTO_FREE size_t *starts = calloc(cache->records.count, sizeof *starts);
    size_t size = 0, first = 0;
    FILE *out = starts ? open_memstream(&data, &size) : NULL;

    if (!out)
        return;
    for (size_t i = 0; i < cache->records.count; i++) {
        starts[i] = (size_t)ftell(out);
        if (cache->records.items[i].naming)
            write_naming(out, cache->records.items[i].naming);
        else if (cache->records.items[i].answer)
            write_answer(out, cache->records.items[i].answer);
        else
            write_references(out, cache->records.items[i].references);
    }
    bool failed = ferror(out);
    if (fclose(out) != 0 || failed)
        return;
    while (first < cache->records.count && size - starts[first] > CACHE_MAX_FILE_SIZE)
        first++;
    if (first < cache->records.count)
        cache_write(
            folder, cache->name, cache->stamp,
            bytes_over(data + starts[first], size - starts[first], (struct byte_format){0}));
}

/* One that was worked out before the cache was opened may have been found there since. */
static void add_unsaved_answers(struct name_cache *cache, struct memo *memo)
{
    ARRAY_FOR_EACH (answer, &memo->unsaved)
        if (memo_get(memo, (*answer)->question) == *answer)
            cache->is_changed |= ARRAY_PUSH(&cache->records, (struct record){.answer = *answer});
    memo->unsaved.count = 0;
}

void name_caches_save(const struct image_set *images, const struct finder *finder)
{
    bool saved = false;

    for (struct image *image = images->first; image; image = image->next) {
        struct name_cache *cache = image->name_cache;
        if (cache)
            add_unsaved_answers(cache, &image->memo);
        if (cache && cache->is_changed && !image->names_impaired) {
            save(cache, finder->options.cache);
            cache->is_changed = false;
            saved = true;
        }
    }
    if (saved)
        cache_trim(finder->options.cache);
}
