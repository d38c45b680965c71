/* The credentials that a request carries, so that they can be taken out of what a server says: some
 * quote the request back. */
#pragma once

#include "lib/base/array.h"

typedef ARRAY(char *) secret_list;

/* These are false when out of memory. */
bool secrets_add(secret_list *secrets, const char *text);
/* Its user, its password, both as Basic authentication sends them, and its query's values. */
bool secrets_add_url(secret_list *secrets, const char *url);
void secrets_deinit(secret_list *secrets);

/* Puts asterisks over each, whether plain, percent-encoded or in JSON's escapes. */
void secrets_blot_out(const secret_list *secrets, char *text);
