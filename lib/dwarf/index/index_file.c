#include "lib/base/folder.h"
#include "lib/base/io.h"
#include "lib/base/shortage.h"
#include "lib/dwarf/index/index_format.h"

#include <elfutils/libdwfl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <xxhash.h>

enum { WORTH_INDEXING = 2 << 20 };
/* Mapping is quicker than copying, but the kernel maps a page's neighbours with it, and they count
 * as memory in use. So of a large part, only runs of blocks are mapped, and single ones are copied.
 */
enum { LARGEST_MAPPED_PART = 16 << 20, SHORTEST_MAPPED_RUN = 8 };
/* Little of a longer run is read again once it has been checked. */
enum { LONGEST_RESIDENT_RUN = 64, LONGEST_RUN = 512 };

struct debug_index {
    int fd;
    bool is_damaged;
    struct arena *arena;
    struct index_header header;
    const uint64_t *checksums;
};

bool file_is_worth_indexing(const struct elf_file *file)
{
    const struct elf_section *info = elf_file_section(file, ".debug_info"),
                             *strings = elf_file_section(file, ".debug_str");

    return info && info->size + (strings ? strings->size : 0) >= WORTH_INDEXING && file->fd >= 0 &&
           file->stamp.device;
}

struct index_name index_name(const struct file_stamp *stamp)
{
    const uint64_t facts[] = {INDEX_VERSION, stamp->device, stamp->inode, stamp->size,
                              stamp->modified};
    XXH128_hash_t hash = XXH3_128bits(facts, sizeof facts);
    struct index_name name = {0};

    bytes_to_hex((const uint8_t *)&hash, sizeof hash, name.text);
    return name;
}

/* The tables hold what this library and libdw have found, so an upgrade of either voids them. */
uint64_t index_header_checksum(const struct index_header *header)
{
    static const char sources[] = "library sources " LIBRARY_DIGEST;
    const char *libdw = dwfl_version(NULL);

    return XXH3_64bits_withSeed(header, offsetof(struct index_header, checksum),
                                XXH3_64bits(sources, sizeof sources) ^
                                    XXH3_64bits(libdw, strlen(libdw)));
}

uint64_t index_build_hash(const struct elf_file *file)
{
    const char *id = file->identity.build_id;

    return id ? XXH3_64bits(id, strlen(id)) : 0;
}

uint64_t index_block_checksum(const struct file_stamp *stamp, uint64_t number,
                              const uint8_t block[INDEX_BLOCK_SIZE])
{
    return XXH3_64bits(block, INDEX_BLOCK_SIZE) ^
           XXH3_64bits_withSeed(stamp, sizeof *stamp, number);
}

static bool header_is_sound(const struct index_header *header, struct file_stamp stamp,
                            uint64_t file_size)
{
    uint64_t count = header->block_count;

    /* A download's time of change means nothing, and is given as 0. */
    stamp.changed = stamp.changed ?: header->stamp.changed;
    if (header->version != INDEX_VERSION || header->checksum != index_header_checksum(header) ||
        memcmp(&header->stamp, &stamp, sizeof stamp) != 0 ||
        count > file_size / (INDEX_BLOCK_SIZE + sizeof(uint64_t)))
        return false;
    for (const struct index_entry *part = header->parts; part < header->parts + MAX_INDEX_PARTS;
         part++)
        if (part->first_block > count || part->size > SIZE_MAX / 2 ||
            part->size > (count - part->first_block) * INDEX_BLOCK_SIZE)
            return false;
    return true;
}

static void index_release(void *index)
{
    close(((struct debug_index *)index)->fd);
}

static const uint64_t *map_checksums(int fd, uint64_t block_count, struct arena *arena)
{
    uint64_t offset = block_count * INDEX_BLOCK_SIZE;
    size_t slack = offset % (size_t)getpagesize(), size = slack + block_count * sizeof(uint64_t);
    uint8_t *start = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, (off_t)(offset - slack));

    return start != MAP_FAILED && arena_adopt_mapping(arena, start, size)
               ? (const uint64_t *)(start + slack)
               : NULL;
}

struct debug_index *debug_index_open_unfinished(int given_fd, const struct file_stamp *stamp,
                                                struct arena *arena)
{
    AUTO_CLOSE int fd = given_fd;
    struct debug_index *index = fd < 0 ? NULL : ARENA_NEW(arena, struct debug_index);
    struct stat status;

    if (!index || fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) ||
        read_at(fd, &index->header, sizeof index->header, 0) != sizeof index->header ||
        !header_is_sound(&index->header, *stamp, (uint64_t)status.st_size) ||
        !(index->checksums = map_checksums(fd, index->header.block_count, arena)))
        return NULL;
    index->fd = take_fd(&fd);
    index->arena = arena;
    return arena_defer(arena, index_release, index) ? index : NULL;
}

struct debug_index *debug_index_open(int fd, const struct file_stamp *stamp, struct arena *arena)
{
    struct debug_index *index = debug_index_open_unfinished(fd, stamp, arena);

    return index && index->header.is_finished ? index : NULL;
}

/* Whoever else could write there could put any name on any frame. */
struct debug_index *debug_index_find(const struct finder *finder, const struct elf_file *file,
                                     struct arena *arena)
{
    const char *cache = finder->options.cache;
    char name[NAME_MAX + 1];
    struct stat folder_status, status;

    if ((finder->index_folder < 0 && !cache) || !file_is_worth_indexing(file))
        return NULL;
    shortage_check();
    AUTO_CLOSE int own_folder = finder->index_folder < 0 ? open_private_folder(cache) : -1;
    int folder = MAX(own_folder, finder->index_folder);
    snprintf(name, sizeof name, "%s" INDEX_SUFFIX, index_name(&file->stamp).text);
    AUTO_CLOSE int fd = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    bool is_trusted = fd >= 0 && fstat(folder, &folder_status) == 0 &&
                      !(folder_status.st_mode & (S_IWGRP | S_IWOTH)) &&
                      is_writable_only_by(fd, folder_status.st_uid, &status);
    struct debug_index *index =
        is_trusted ? debug_index_open(take_fd(&fd), &file->stamp, arena) : NULL;
    return index && index->header.build == index_build_hash(file) ? index : NULL;
}

static bool map_blocks(const struct debug_index *index, uint64_t first, size_t size, uint8_t *out)
{
    shortage_check();
    /* Writable, so that damage can be inflated over. */
    bool is_mapped =
        getpagesize() == INDEX_BLOCK_SIZE &&
        mmap(out, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE, index->fd,
             (off_t)(first * INDEX_BLOCK_SIZE)) != MAP_FAILED;
    errno = 0;
    return is_mapped;
}

static bool load_blocks(struct debug_index *index, uint64_t first, size_t count, uint8_t *out,
                        bool is_mapped)
{
    size_t size = count * INDEX_BLOCK_SIZE;

    if (index->is_damaged)
        return false;
    is_mapped = is_mapped || (count >= SHORTEST_MAPPED_RUN && map_blocks(index, first, size, out));
    index->is_damaged =
        !is_mapped && read_at(index->fd, out, size, first * INDEX_BLOCK_SIZE) != size;
    for (size_t i = 0; i < count && !index->is_damaged; i++)
        index->is_damaged =
            index->checksums[first + i] !=
            index_block_checksum(&index->header.stamp, first + i, out + i * INDEX_BLOCK_SIZE);
    if (is_mapped && count > LONGEST_RESIDENT_RUN)
        madvise(out, size, MADV_DONTNEED);
    return !index->is_damaged;
}

bool debug_index_verify(struct debug_index *index)
{
    uint8_t *window = arena_reserve(index->arena, (size_t)LONGEST_RUN * INDEX_BLOCK_SIZE);
    uint64_t count = index->header.block_count;

    for (uint64_t first = 1; window && first < count; first += LONGEST_RUN)
        if (!load_blocks(index, first, MIN(count - first, LONGEST_RUN), window, false))
            return false;
    return window;
}

bool debug_index_is_damaged(const struct debug_index *index)
{
    return index->is_damaged;
}

static const struct index_entry *find_entry(const struct debug_index *index, const char *name)
{
    for (size_t i = 0; index && i < MAX_INDEX_PARTS; i++)
        if (strncmp(index->header.parts[i].name, name, sizeof index->header.parts->name) == 0)
            return &index->header.parts[i];
    return NULL;
}

struct index_part *index_part_open_into(struct debug_index *index, const char *name, uint8_t *out,
                                        size_t size)
{
    const struct index_entry *entry = find_entry(index, name);
    struct index_part *part =
        entry && entry->size == size && out
            ? arena_allocate(index->arena, 1, sizeof *part + howmany(size, INDEX_BLOCK_SIZE))
            : NULL;

    if (part) {
        part->index = index;
        part->first_block = entry->first_block;
        part->bytes = out;
        part->size = size;
        part->is_mapped =
            size && size <= LARGEST_MAPPED_PART && map_blocks(index, part->first_block, size, out);
    }
    return part;
}

struct index_part *index_part_open(struct debug_index *index, const char *name)
{
    const struct index_entry *entry = find_entry(index, name);

    return entry ? index_part_open_into(index, name, arena_reserve(index->arena, entry->size),
                                        entry->size)
                 : NULL;
}

const void *index_part_reach(struct index_part *part, uint64_t offset, uint64_t size)
{
    if (!part || offset > part->size || size > part->size - offset)
        return NULL;
    size_t block = offset / INDEX_BLOCK_SIZE, end = howmany(offset + size, INDEX_BLOCK_SIZE);
    for (size_t count; size && block < end; block += MAX(count, 1)) {
        count = 0;
        while (block + count < end && count < LONGEST_RUN && !part->is_loaded[block + count])
            count++;
        if (count && !load_blocks(part->index, part->first_block + block, count,
                                  part->bytes + block * INDEX_BLOCK_SIZE, part->is_mapped))
            return NULL;
        memset(part->is_loaded + block, true, count);
    }
    return part->bytes + offset;
}
