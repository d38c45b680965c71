#include "cmd/hook/container/layer.h"

#include "cmd/hook/container/bolt.h"
#include "cmd/hook/container/host_paths.h"
#include "lib/base/array.h"
#include "lib/base/cleanup.h"
#include "lib/base/text.h"

#include <fcntl.h>
#include <limits.h>
#include <regex.h>

enum { MAX_PARENTS = 500 };
enum naming { RANDOM, LINK_TO_RANDOM, NUMBERED };

/* The end of a layer's path. What comes before it is the runtime's store, wherever that is. */
static const struct layout {
    const char *pattern;
    enum naming naming;
} layouts[] = {
    /* Docker, podman and CRI-O. */
    {"/[0-9a-f]{64}(-init)?/diff[0-9]*$", RANDOM},
    {"/l/[A-Z0-9]{26}$", LINK_TO_RANDOM},
    /* containerd. */
    {"/snapshots/[0-9]+/fs$", NUMBERED},
};

/* Where the layout's part of the path starts, or NULL. */
static const char *match_layout(const struct layout *layout, const char *path)
{
    regex_t pattern;
    regmatch_t match;

    if (regcomp(&pattern, layout->pattern, REG_EXTENDED) != 0)
        return NULL;
    bool matches = regexec(&pattern, path, 1, &match, 0) == 0;
    regfree(&pattern);
    return matches ? path + match.rm_so : NULL;
}

/* The link reads "../ID/diff". */
static int open_linked(int store, const char *path)
{
    AUTO_CLOSE int link = open_beneath(store, path);
    char target[PATH_MAX] = "";

    if (readlinkat(link, "", target, sizeof target - 1) < 0)
        return -1;
    return text_starts_with(target, "../") && match_layout(&layouts[0], target) == target + 2
               ? open_beneath(store, target + 3)
               : -1;
}

struct snapshot_search {
    const char *container_id;
    struct bolt_bucket found;
};

/* The key is "NAMESPACE/NUMBER/ID". */
static bool is_containers_snapshot(void *context, const struct bolt_item *item)
{
    struct snapshot_search *search = context;
    const uint8_t *slash = memrchr(item->key.at, '/', bytes_left(&item->key));
    size_t length = strlen(search->container_id);

    search->found = item->bucket;
    return slash && (size_t)(item->key.end - slash - 1) == length &&
           memcmp(slash + 1, search->container_id, length) == 0;
}

/* While the container exists, containerd records its snapshot and each one's parent. */
static void check_containerd_snapshots(struct layer *layer, int store, const char *container_id,
                                       uint64_t number)
{
    CLEANUP(arena_deinit) struct arena arena = {0};
    AUTO_CLOSE int path_only = open_beneath(store, "metadata.db");
    AUTO_CLOSE int file = reopen_regular(path_only);
    struct bolt_bucket snapshots =
        bolt_get(bolt_get(bolt_open(file, &arena), "v1").bucket, "snapshots").bucket;
    struct snapshot_search search = {container_id};

    if (!bolt_find(snapshots, is_containers_snapshot, &search))
        return;
    for (int i = 0; i < MAX_PARENTS && !layer->is_trusted; i++) {
        struct bytes id = bolt_get(search.found, "id").value,
                     parent = bolt_get(search.found, "parent").value;
        layer->is_trusted = bytes_left(&id) && bytes_uleb(&id) == number;
        const char *key =
            bytes_left(&parent) ? arena_copy(&arena, parent.at, bytes_left(&parent)) : NULL;
        if (!key)
            break;
        search.found = bolt_get(snapshots, key).bucket;
    }
    layer->is_known_foreign = !layer->is_trusted;
}

struct layer layer_open(const char *path, const char *container_id)
{
    struct layer layer = {path, -1};

    for (const struct layout *layout = layouts; layout < layouts + LENGTH(layouts); layout++) {
        const char *end = match_layout(layout, path);
        AUTO_FREE char *store_path = end ? strndup(path, (size_t)(end - path)) : NULL;
        if (!store_path)
            continue;
        /* The path to a store often has a link in it, so links are followed here. A container gains
         * nothing by planting one, as it must still know the name of a layer in that store. */
        AUTO_CLOSE int store = open(store_path, O_PATH | O_DIRECTORY | O_CLOEXEC);
        layer.fd = layout->naming == LINK_TO_RANDOM ? open_linked(store, end + 1)
                                                    : open_beneath(store, end + 1);
        if (layout->naming != NUMBERED)
            layer.is_trusted = true;
        else if (layer.fd >= 0)
            check_containerd_snapshots(&layer, store, container_id,
                                       strtoull(end + strlen("/snapshots/"), NULL, 10));
    }
    return layer;
}
