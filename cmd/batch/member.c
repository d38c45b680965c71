#include "cmd/batch/member.h"

#include "cmd/batch/path_names.h"

#include <string.h>
#include <sys/param.h>
#include <xxhash.h>

/* Against bombs. Cores are not counted towards the expansion, since they are mostly zeros. */
enum {
    MAX_DEPTH = 4,
    FREE_EXPANSION = 256 << 20,
    MAX_EXPANSION_RATIO = 1000,
    LEAST_MEMBER_COST = 16 << 10,
};

struct descent {
    struct worker *worker;
    size_t members_from; /* in the path */
    unsigned depth;      /* how many archives hold the member in hand */
    uint64_t allowance;  /* for what is inside the outermost member */
    struct inquest_error refusal;
};

static void take_entry(struct descent *descent, const struct item *archive,
                       struct members *members);

static void spend(struct descent *descent, uint64_t size)
{
    if (descent->depth > 1 && size > descent->allowance)
        error_set(
            &descent->refusal, INQUEST_ERROR_LIMIT,
            "it unpacks to more than the limit of %d MiB plus %d times its size, not counting "
            "cores",
            FREE_EXPANSION >> 20, MAX_EXPANSION_RATIO);
    else if (descent->depth > 1)
        descent->allowance -= size;
}

static void take_inner_entries(struct descent *descent, const struct item *archive,
                               struct members *members)
{
    struct assignment *assignment = descent->worker->assignment;

    if (descent->depth == 1)
        assignment->outer_length = strlen(assignment->path);
    if (++descent->depth > MAX_DEPTH)
        error_set(&descent->refusal, INQUEST_ERROR_LIMIT,
                  "its archives are nested deeper than the limit of %d", MAX_DEPTH);
    for (uint64_t index = 0;
         !descent->refusal.kind && !descent->worker->failed && members_seek(members, index);
         index++)
        take_entry(descent, archive, members);
    if (--descent->depth == 1)
        assignment->outer_length = 0;
}

/* Sets `error` only for a failure. */
static void take_bytes(struct descent *descent, const struct item *item,
                       struct inquest_error *error)
{
    CLEANUP(content_close) struct content content = {item->reader};
    CLEANUP(members_close) struct members inner = {0};
    struct inquest_error reason;

    if (item_take(descent->worker, item, &reason))
        return;
    if (!content_open(&content)) {
        *error = content.failure;
    } else if (members_open(&inner, &content, -1, &descent->worker->slot->heartbeat)) {
        take_inner_entries(descent, item, &inner);
        *error = inner.failure;
    } else {
        if (!item_is_innocent(item, &content, &inner.failure, &reason))
            *error = reason;
        else
            descent->worker->passed_over += !item->holder->damage.kind;
        spend(descent, members_size(item->holder));
    }
    spend(descent, inner.copy.end);
}

static void take_by_kind(struct descent *descent, const struct item *archive,
                         struct members *members)
{
    struct worker *worker = descent->worker;
    /* The archive's own copy of the name goes if the member is rewound. */
    AUTO_FREE char *name = strdup(members_name(members));
    struct item item = {
        members_reader(members),
        name,
        -1,
        members,
        archive->file_digest,
        XXH3_64bits_withSeed(&members->index, sizeof members->index, archive->place)};
    enum member_kind kind = members_kind(members);
    struct inquest_error error = {0};

    if (!name)
        error_no_memory(&error);
    else if (kind == MEMBER_FILE)
        take_bytes(descent, &item, &error);
    else if (kind == MEMBER_ENCRYPTED)
        error_set(&error, INQUEST_ERROR_UNSUPPORTED, "it is encrypted; unpack it first");
    else if (kind == MEMBER_LINK_OUT && name_is_like_core(name))
        error_set(&error, INQUEST_ERROR_DAMAGED, "it is a link to a file outside the archive");
    else
        worker->passed_over++;

    /* What else went wrong with a damaged member follows from that. */
    if (members->damage.kind)
        error = members->damage;
    if (descent->refusal.kind)
        error = descent->depth == 1 ? descent->refusal : (struct inquest_error){0};
    if (error.kind)
        worker_tell(worker, MESSAGE_FAILURE, error.message);
}

static void take_entry(struct descent *descent, const struct item *archive, struct members *members)
{
    struct worker *worker = descent->worker;
    char *path = worker->assignment->path;
    size_t length = strlen(path);

    snprintf(path + length, sizeof worker->assignment->path - length, ":%s", members_name(members));
    worker->slot->heartbeat++;
    spend(descent, LEAST_MEMBER_COST);
    if (members_kind(members) != MEMBER_FOLDER &&
        (descent->depth > 1 || batch_in_shard(worker->batch, path))) {
        if (batch_excludes(worker->batch, path, descent->members_from))
            worker_tell(worker, MESSAGE_EXCLUDED, NULL);
        else
            take_by_kind(descent, archive, members);
    }
    path[length] = '\0';
}

void member_take(struct worker *worker, const struct item *archive, uint64_t size,
                 struct members *members)
{
    uint64_t packed = members_size(members) ? MIN(members_size(members), size) : size;
    struct descent descent = {worker, strlen(worker->assignment->path), 1,
                              FREE_EXPANSION + MAX_EXPANSION_RATIO * packed};

    take_entry(&descent, archive, members);
}
