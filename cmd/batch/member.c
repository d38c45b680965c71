#include "cmd/batch/member.h"

#include "cmd/batch/neighbours.h"
#include "cmd/batch/path_names.h"

#include <string.h>
#include <sys/param.h>
#include <xxhash.h>

struct nesting {
    struct worker *worker;
    size_t members_from;     /* in the path */
    unsigned depth;          /* how many archives hold the current member */
    uint64_t expansion_left; /* for what is inside the outermost member */
    struct inquest_error refusal;
};

static void read_entry(struct nesting *nesting, const struct item *archive,
                       struct members *members);

/* Cores are not counted, since they are mostly zeros. */
static void count_expansion(struct nesting *nesting, uint64_t size)
{
    if (nesting->depth > 1 && size > nesting->expansion_left)
        error_set(
            &nesting->refusal, INQUEST_ERROR_LIMIT,
            "it unpacks to more than the limit of %d MiB plus %d times its size, not counting "
            "cores",
            FREE_EXPANSION >> 20, MAX_EXPANSION_RATIO);
    else if (nesting->depth > 1)
        nesting->expansion_left -= size;
}

static void read_inner_entries(struct nesting *nesting, const struct item *archive,
                               struct members *members)
{
    struct assignment *assignment = nesting->worker->assignment;

    if (nesting->depth == 1)
        assignment->outer_length = strlen(assignment->path);
    if (++nesting->depth > MAX_DEPTH)
        error_set(&nesting->refusal, INQUEST_ERROR_LIMIT,
                  "its archives are nested deeper than the limit of %d", MAX_DEPTH);
    for (uint64_t index = 0;
         !nesting->refusal.kind && !nesting->worker->failed && members_seek(members, index);
         index++)
        read_entry(nesting, archive, members);
    if (--nesting->depth == 1)
        assignment->outer_length = 0;
}

static bool is_to_be_analysed(const struct worker *worker, const struct item *item)
{
    struct member_place place = {worker->assignment->file, worker->assignment->member, item->place};

    return worker->batch->is_rereading ? held_reports_is_stale(&worker->batch->held, &place)
                                       : !worker->is_quiet;
}

/* Sets `error` only for a failure. */
static void read_file_member(struct nesting *nesting, const struct item *item,
                             struct inquest_error *error)
{
    CLEANUP(content_close) struct content content = {item->reader};
    CLEANUP(members_close) struct members inner = {0};
    struct inquest_error reason = {INQUEST_ERROR_NOT_A_CORE};

    if (is_to_be_analysed(nesting->worker, item) && item_read(nesting->worker, item, &reason))
        return;
    if (!content_open(&content)) {
        *error = content.failure;
        return;
    }
    neighbours_keep(nesting->worker, item, &content);
    if (members_open(&inner, &content, -1, &nesting->worker->slot->heartbeat)) {
        read_inner_entries(nesting, item, &inner);
        *error = inner.failure;
    } else {
        if (!nesting->worker->is_quiet &&
            !item_may_be_passed_over(item, &content, &inner.failure, &reason))
            *error = reason;
        else
            nesting->worker->passed_over += !item->archive->damage.kind;
        count_expansion(nesting, members_size(item->archive));
    }
    count_expansion(nesting, inner.copy.end);
}

static void read_by_kind(struct nesting *nesting, const struct item *archive,
                         struct members *members)
{
    struct worker *worker = nesting->worker;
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
        read_file_member(nesting, &item, &error);
    else if (kind == MEMBER_ENCRYPTED)
        error_set(&error, INQUEST_ERROR_UNSUPPORTED, "it is encrypted; unpack it first");
    else if (kind == MEMBER_LINK_OUT && name_is_like_core(name))
        error_set(&error, INQUEST_ERROR_DAMAGED, "it is a link to a file outside the archive");
    else
        worker->passed_over++;

    /* What else went wrong with a damaged member follows from that. */
    if (members->damage.kind)
        error = members->damage;
    if (nesting->refusal.kind)
        error = nesting->depth == 1 ? nesting->refusal : (struct inquest_error){0};
    if (error.kind)
        worker_send(worker, MESSAGE_FAILURE, error.message);
}

static void read_entry(struct nesting *nesting, const struct item *archive, struct members *members)
{
    struct worker *worker = nesting->worker;
    char *path = worker->assignment->path;
    size_t length = strlen(path);

    snprintf(path + length, sizeof worker->assignment->path - length, ":%s", members_name(members));
    worker->slot->heartbeat++;
    count_expansion(nesting, LEAST_MEMBER_COST);
    /* Another shard's member may be a binary that a core of this one needs, or hold one. */
    if (nesting->depth == 1)
        worker->is_quiet = worker->batch->is_rereading || !batch_in_shard(worker->batch, path);
    if (members_kind(members) != MEMBER_FOLDER) {
        if (batch_excludes(worker->batch, path, nesting->members_from))
            worker_send(worker, MESSAGE_EXCLUDED, NULL);
        else
            read_by_kind(nesting, archive, members);
    }
    path[length] = '\0';
}

void member_read(struct worker *worker, const struct item *archive, uint64_t size,
                 struct members *members)
{
    uint64_t packed = members_size(members) ? MIN(members_size(members), size) : size;
    struct nesting nesting = {worker, strlen(worker->assignment->path), 1,
                              FREE_EXPANSION + MAX_EXPANSION_RATIO * packed};

    read_entry(&nesting, archive, members);
    if (worker->is_quiet)
        worker->passed_over = 0;
    worker->is_quiet = worker->batch->is_rereading;
}
