/* What a worker tells its parent. */
#pragma once

#include "cmd/isolate/worker_pool.h"
#include "report/groups/tally.h"

enum message_kind {
    MESSAGE_REPORT,
    MESSAGE_HELD_REPORT, /* of a core in an archive; the body is compressed with zstd */
    MESSAGE_RECORD,      /* the body is the text of a member that describes a crash */
    MESSAGE_LOST_BINARY, /* the body says why a member could not be kept */
    MESSAGE_SUMMARY,
    MESSAGE_FAILURE,
    MESSAGE_EXCLUDED,
    MESSAGE_PASSED_OVER, /* the body is how many */
};

struct member_place {
    size_t file;
    uint64_t member; /* of the outermost archive */
    uint64_t within; /* as an item's `place` */
};

struct message_head {
    enum message_kind kind;
    int64_t repeats;
    struct crash_time time;
    struct member_place place;
    /* For a held report. */
    size_t binaries_seen; /* how many the batch's store had for its analysis */
    size_t name_offset;   /* in the path: where the core's name starts, after its folder */
    uint64_t digest;      /* of its report_origin */
};

/* To be sent, any text may be NULL. On arrival it is empty instead. */
struct message {
    struct message_head head;
    const char *path, *hash, *id;
    const char *doubt; /* why a report's group cannot be trusted */
    const char *body;
    size_t body_size;
    size_t size; /* of all of it, on arrival */
};

bool message_send(struct pool_slot *slot, const struct message *message);
/* The result points into the bytes. */
struct message message_read(const char *bytes, size_t size);
/* For one that has arrived. Returns what `copy` points into, to be freed; or NULL. */
char *message_copy(const struct message *message, struct message *copy);

json_object *message_parse_body(const struct message *message);
/* Counts a report. `report` is its parsed body, which may have been added to; or NULL. */
void message_tally(const struct message *message, json_object *report, struct tally *tally);
