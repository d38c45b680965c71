/* A report that has been sent in: checked, signed, and reduced to what the database keeps. */
#pragma once

#include "cmd/collector/names/waits.h"
#include "cmd/collector/query/keywords.h"
#include "lib/base/buffer.h"
#include "report/groups/outline.h"
#include "report/json_read.h"
#include "report/labels.h"

enum { MAX_HOST_NAME = 255 };

/* Texts are cut to fit, and empty if unknown. */
struct submission {
    char id[ID_LENGTH + 1], hash[HASH_LENGTH + 1];
    char title[512], summary[512], detail[512], program[256], host[MAX_HOST_NAME + 1], version[160];
    struct keywords keywords;
    struct label_text labels;              /* a line each */
    char signature[4096];                  /* as JSON */
    char other_hashes[2][HASH_LENGTH + 1]; /* that it has had, or that its host gave it */
    struct outline outline;
    struct needed_builds needed;
    bool is_old, lacks_names;
    int64_t time, count, richness;
    struct buffer body; /* compressed */
};

/* Checks that `json` is a report, and signs it by this version and these rules. `sent` is
 * the latest that the crash can have happened. This leaves out the body. */
bool submission_read(struct submission *submission, struct buffer json, int64_t sent,
                     const struct rules *rules, struct inquest_error *error);
/* Likewise, with the body. */
bool submission_init(struct submission *submission, struct buffer json, int64_t sent,
                     const struct rules *rules, struct inquest_error *error);
void submission_deinit(struct submission *submission);

/* Is any of its frames only an offset, such as svc+0x1149? */
bool signature_lacks_names(json_object *signature);
