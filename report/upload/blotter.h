/* The credentials that a request carries, so that they can be taken out of what a server says: some
 * quote the request back. */
#pragma once

#include "lib/base/array.h"

struct blotter {
    ARRAY(char *) secrets;
};

/* These are false when out of memory. */
bool blotter_add(struct blotter *blotter, const char *text);
/* Its user, its password, both as Basic authentication sends them, and its query's values. */
bool blotter_add_url(struct blotter *blotter, const char *url);
void blotter_deinit(struct blotter *blotter);

/* Puts asterisks over each, whether plain, percent-encoded or in JSON's escapes. */
void blotter_apply(const struct blotter *blotter, char *text);
