/* The credentials that a request carries, so that they can be taken out of what a server says: some
 * quote the request back. */
#pragma once

#include "lib/base/array.h"

struct credential_mask {
    ARRAY(char *) secrets;
};

/* These are false when out of memory. */
bool credential_mask_add(struct credential_mask *mask, const char *text);
/* Its user, its password, both as Basic authentication sends them, and its query's values. */
bool credential_mask_add_url(struct credential_mask *mask, const char *url);
void credential_mask_deinit(struct credential_mask *mask);

/* Puts asterisks over each, whether plain, percent-encoded or in JSON's escapes. */
void credential_mask_apply(const struct credential_mask *mask, char *text);
