/* What `watch` and `handle` share: their settings, and making the report of a crash. */
#pragma once

#include "cmd/hook/config.h"
#include "cmd/hook/examiner.h"
#include "cmd/hook/state.h"
#include "cmd/upload/options.h"
#include "report/rules.h"

struct hook {
    const char *config_path, *sysroot;
    char *folder;
    ARRAY(const char *) search;
    struct upload_options upload; /* of --upload, which takes the place of the file's `url` */
    bool json, is_verbose, no_cache;
    struct config config;
    struct rules rules;    /* from the file that the settings name */
    bool has_spooled;      /* since publish_flush() */
    bool has_lost_uploads; /* for want of room in the spool */
};

/* So that a crash of the hook never starts the hook again. */
void hook_forbid_own_core(void);

/* The functions below print their own errors. */
bool hook_configure(struct hook *hook);
bool hook_load_state(const struct hook *hook, struct state *state);

/* Starts the analysis; see examiner.h for how to wait for it. */
void hook_start_examination(const struct hook *hook, struct crash *crash,
                            struct examination *examination);
/* Makes the report, with its time and host, and perhaps a slim core. */
bool hook_finish_examination(const struct hook *hook, struct examination *examination,
                             struct examiner_result *result);

void hook_deinit(struct hook *hook);
