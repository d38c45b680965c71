/* The host's own copies: reports/PROGRAM.UID.SIGNATURE.TIME.ID.json, and under cores/ the same name
 * with ".core". Only the folder's owner can read them. Hold the state's lock for all of this. */
#pragma once

#include "lib/inquest.h"
#include "report/json_value.h"

enum { STORE_VERSION = 1 };

struct shelf {
    const char *name, *suffix;
    unsigned limit_mib;
};

/* Refuses a store from a newer inquest. */
bool store_prepare(const char *folder, struct inquest_error *error);

/* Makes room first: of the user who would then take most, of their program and of its signature
 * that take most, the oldest goes. So a crash loop pushes out only itself. What could fit only at
 * the cost of users who take less is an INQUEST_ERROR_LIMIT. */
bool store_add(const char *folder, const struct shelf *shelf, json_object *report, const void *data,
               size_t size, struct inquest_error *error);
