/* The host's own copies: reports/PROGRAM.UID.SIGNATURE.TIME.ID.json, and under cores/ the same name
 * with ".core". Only the folder's owner can read them. Hold the state's lock for all of this. */
#pragma once

#include "lib/inquest.h"
#include "report/json_value.h"

enum { STORE_VERSION = 1 };

/* reports/ or cores/. */
struct store_section {
    const char *name, *suffix;
    unsigned limit_mib;
};

/* Refuses a store from a newer inquest. */
bool store_prepare(const char *folder, struct inquest_error *error);

/* Makes room first, as lib/base/folder_quota.h describes, so a crash loop pushes out only its own
 * files. What could fit only at the cost of users who take less is an INQUEST_ERROR_LIMIT. */
bool store_add(const char *folder, const struct store_section *section, json_object *report,
               const void *data, size_t size, struct inquest_error *error);
