/* What `watch` and `handle` share: all that is done with a crash. */
#pragma once

#include "cmd/hook/config.h"
#include "cmd/hook/crash.h"
#include "cmd/hook/state.h"
#include "cmd/upload/options.h"

struct hook {
    const char *config_path, *sysroot;
    char *folder;
    ARRAY(const char *) search;
    struct upload_options upload; /* of --upload, which takes the place of the file's `url` */
    bool json;
    struct config config;
    bool has_spooled;      /* since hook_upload() */
    bool has_lost_uploads; /* for want of room in the spool */
};

/* So that a crash of the hook's own is never brought back to it. */
void hook_forbid_own_core(void);

/* The rest say what went wrong themselves. */
bool hook_configure(struct hook *hook);
bool hook_load_state(const struct hook *hook, struct state *state);

/* A report with its setting, and perhaps a slim core. */
struct examination;
bool hook_examine(const struct hook *hook, struct crash *crash, struct examination *examination);

/* Publishes or counts it, and saves the state. */
bool hook_record(struct hook *hook, struct state *state, struct examination *examination);
/* Publishes the counts that are due, or `all`. */
bool hook_release_counts(struct hook *hook, struct state *state, bool all);

/* Under --upload, sends what has been spooled. */
void hook_upload(struct hook *hook);
void hook_deinit(struct hook *hook);
