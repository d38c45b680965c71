/* Secrets come from a file or the environment, never from the command line. */
#pragma once

#include "lib/inquest.h"

enum { MAX_TOKEN = 4096 };

struct token {
    char text[MAX_TOKEN + 1]; /* empty if there is none */
};

/* From `path`, or if that is NULL from `variable`, which need not be set. Space around the token is
 * dropped. No message holds any of it. */
bool token_read(struct token *token, const char *path, const char *variable,
                struct inquest_error *error);

/* In a time that does not tell how much of `offered` is right. */
bool token_matches(const struct token *token, const char *offered);
