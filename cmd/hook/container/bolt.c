#include "cmd/hook/container/bolt.h"

#include <sys/mman.h>
#include <sys/stat.h>

#define MAGIC 0xED0CDAED

/* Offsets. A page has a header and then elements, whose keys lie at a distance from themselves. */
enum { PAGE_FLAGS = 8, PAGE_COUNT = 10, PAGE_ELEMENTS = 16, ELEMENT_SIZE = 16 };
enum { META_MAGIC = 16, META_PAGE_SIZE = 24, META_ROOT = 32, META_TRANSACTION = 64 };
enum { BRANCH_CHILD = 8, BUCKET_INLINE_PAGE = 16 };
enum { PAGE_IS_BRANCH = 1, PAGE_IS_LEAF = 2, ITEM_IS_BUCKET = 1 };
enum { MAX_DEPTH = 16, MAX_ELEMENTS = 1 << 22 };

struct search {
    bool (*visit)(void *context, const struct bolt_item *item);
    void *context;
    unsigned elements;
};

static struct bolt_bucket at_page(struct bolt_bucket bucket, uint64_t number)
{
    bucket.page = bytes_from(bucket.file, (uint32_t)number * (uint64_t)bucket.page_size);
    return bucket;
}

struct bolt_bucket bolt_open(int fd, struct arena *arena)
{
    /* The file is in the byte order of the machine that keeps it, which is this one. */
    struct byte_format format = {.big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__};
    struct stat status;
    size_t size = fd >= 0 && fstat(fd, &status) == 0 ? (size_t)status.st_size : 0;
    void *start = size ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0) : MAP_FAILED;

    if (start == MAP_FAILED || !arena_adopt_mapping(arena, start, size))
        return (struct bolt_bucket){0};
    struct bolt_bucket bucket = {.file = bytes_over(start, size, format)};
    bucket.page_size = (uint32_t)bytes_at(bucket.file, META_PAGE_SIZE, 4);
    /* Commits are recorded in the first two pages by turns. */
    struct bytes meta = bucket.file, other = at_page(bucket, 1).page;
    if (bytes_at(other, META_TRANSACTION, 8) > bytes_at(meta, META_TRANSACTION, 8))
        meta = other;
    return bytes_at(meta, META_MAGIC, 4) == MAGIC ? at_page(bucket, bytes_at(meta, META_ROOT, 8))
                                                  : (struct bolt_bucket){0};
}

static struct bolt_item read_item(struct bolt_bucket bucket, struct bytes element)
{
    struct bytes fields = element;
    uint32_t flags = bytes_u32(&fields);
    struct bytes contents = bytes_from(element, bytes_u32(&fields));
    struct bolt_item item = {bytes_take(&contents, bytes_u32(&fields))};
    struct bytes value = bytes_take(&contents, bytes_u32(&fields));
    uint64_t root = bytes_at(value, 0, 8);

    /* A small bucket has no page of its own. */
    bucket.page = bytes_from(value, BUCKET_INLINE_PAGE);
    if (flags & ITEM_IS_BUCKET)
        item.bucket = root ? at_page(bucket, root) : bucket;
    else
        item.value = value;
    return item;
}

static bool search_page(struct bolt_bucket bucket, struct search *search, int depth)
{
    uint64_t flags = bytes_at(bucket.page, PAGE_FLAGS, 2),
             count = bytes_at(bucket.page, PAGE_COUNT, 2);
    bool found = false;

    for (uint64_t i = 0; !found && i < count && search->elements++ < MAX_ELEMENTS; i++) {
        struct bytes element = bytes_from(bucket.page, PAGE_ELEMENTS + i * ELEMENT_SIZE);
        if (flags == PAGE_IS_LEAF) {
            struct bolt_item item = read_item(bucket, element);
            found = bytes_left(&item.key) && search->visit(search->context, &item);
        } else if (flags == PAGE_IS_BRANCH && depth < MAX_DEPTH) {
            found =
                search_page(at_page(bucket, bytes_at(element, BRANCH_CHILD, 8)), search, depth + 1);
        }
    }
    return found;
}

bool bolt_find(struct bolt_bucket bucket,
               bool (*visit)(void *context, const struct bolt_item *item), void *context)
{
    return search_page(bucket, &(struct search){visit, context}, 0);
}

struct key_search {
    const char *key;
    struct bolt_item found;
};

static bool has_key(void *context, const struct bolt_item *item)
{
    struct key_search *search = context;
    size_t length = strlen(search->key);

    if (bytes_left(&item->key) != length || memcmp(item->key.at, search->key, length) != 0)
        return false;
    search->found = *item;
    return true;
}

struct bolt_item bolt_get(struct bolt_bucket bucket, const char *key)
{
    struct key_search search = {key};

    bolt_find(bucket, has_key, &search);
    return search.found;
}
