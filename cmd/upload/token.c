#include "cmd/upload/token.h"

#include "lib/base/cleanup.h"
#include "lib/base/error.h"

#include <ctype.h>
#include <string.h>

static bool set_trimmed(struct token *token, const char *text, size_t size, const char *origin,
                        struct inquest_error *error)
{
    const char *end = text + size;

    if (size > MAX_TOKEN)
        return error_set(error, INQUEST_ERROR_LIMIT, "the token in %s is longer than %d bytes",
                         origin, MAX_TOKEN);
    if (size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0)
        text += 3;
    while (text < end && isspace((unsigned char)*text))
        text++;
    while (text < end && isspace((unsigned char)end[-1]))
        end--;
    if (text == end)
        return error_set(error, INQUEST_ERROR_DAMAGED, "%s holds no token", origin);
    for (const char *at = text; at < end; at++)
        if (!isgraph((unsigned char)*at))
            return error_set(error, INQUEST_ERROR_DAMAGED,
                             "the token in %s must be one word of printable ASCII", origin);
    memcpy(token->text, text, (size_t)(end - text));
    return true;
}

bool token_read(struct token *token, const char *path, const char *variable,
                struct inquest_error *error)
{
    const char *value = getenv(variable);
    char text[MAX_TOKEN + 1];

    *token = (struct token){0};
    if (!path)
        return !value || !*value || set_trimmed(token, value, strlen(value), variable, error);

    AUTO_FILE FILE *file = fopen(path, "re");
    size_t size = file ? fread(text, 1, sizeof text, file) : 0;
    if (!file || ferror(file))
        return error_set(error, INQUEST_ERROR_SYSTEM, "cannot read the token file %s: %m", path);
    return set_trimmed(token, text, size, path, error);
}

bool token_matches(const struct token *token, const char *offered)
{
    size_t length = strlen(offered);
    volatile size_t difference = length ^ strlen(token->text);

    for (size_t i = 0; i < length && i < MAX_TOKEN; i++)
        difference |= (unsigned char)(offered[i] ^ token->text[i]);
    return length && !difference;
}
