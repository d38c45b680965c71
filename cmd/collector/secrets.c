#include "cmd/collector/secrets.h"

#include "cmd/upload/options.h"
#include "lib/base/error.h"

#include <errno.h>
#include <string.h>

enum { SHORTEST_PUBLIC_TOKEN = 16 };

/* Sets `path`, unless there is no such credential. systemd has no optional ones, so the unit
 * gives "-" in place of a file that is missing. */
static bool find_credential(const char *name, char path[PATH_MAX])
{
    const char *folder = getenv("CREDENTIALS_DIRECTORY");
    char start[2];

    if (!folder || snprintf(path, PATH_MAX, "%s/%s", folder, name) >= PATH_MAX)
        return false;

    AUTO_FILE FILE *file = fopen(path, "re");
    if (!file)
        return errno != ENOENT;
    return fread(start, 1, sizeof start, file) != 1 || *start != '-';
}

static bool read_secret(struct token *token, const char *file, const char *variable,
                        const char *credential, struct inquest_error *error)
{
    const char *value = getenv(variable);
    char path[PATH_MAX];

    if (!file && !(value && *value) && find_credential(credential, path))
        file = path;
    return token_read(token, file, variable, error);
}

static bool check_tokens(const struct collector *collector, bool is_public,
                         struct inquest_error *error)
{
    const char *submit = collector->submit_token.text, *read = collector->read_token.text,
               *admin = collector->admin_token.text, *symbols = collector->symbols_token.text;

    if (!*submit != !*read || ((is_public || *admin || *symbols) && !*read))
        return error_set(error, INQUEST_ERROR_SYSTEM,
                         "%s needs two tokens: give --submit-token-file and --read-token-file",
                         is_public ? "listening beyond loopback" : "a collector with a token");
    if (*read && strcmp(submit, read) == 0)
        return error_set(error, INQUEST_ERROR_SYSTEM,
                         "the two tokens must differ, or every host could read all reports");
    if (*admin && (strcmp(admin, submit) == 0 || strcmp(admin, read) == 0))
        return error_set(error, INQUEST_ERROR_SYSTEM,
                         "the admin token must differ from the others, since it deletes reports");
    if (is_public &&
        (strlen(submit) < SHORTEST_PUBLIC_TOKEN || strlen(read) < SHORTEST_PUBLIC_TOKEN ||
         (*admin && strlen(admin) < SHORTEST_PUBLIC_TOKEN) ||
         (*symbols && strlen(symbols) < SHORTEST_PUBLIC_TOKEN)))
        return error_set(error, INQUEST_ERROR_SYSTEM,
                         "beyond loopback a token needs at least %d characters; "
                         "'openssl rand -hex 16' makes one",
                         SHORTEST_PUBLIC_TOKEN);
    return true;
}

static bool read_webhook(struct secrets *secrets, struct inquest_error *error)
{
    if (!secrets->webhook &&
        !read_secret(&secrets->found_webhook, NULL, WEBHOOK_VARIABLE, "webhook-url", error))
        return false;
    if (*secrets->found_webhook.text)
        secrets->webhook = secrets->found_webhook.text;

    const char *problem = secrets->webhook ? upload_url_problem(secrets->webhook) : NULL;
    return !problem || error_set(error, INQUEST_ERROR_SYSTEM, "the webhook's URL %s", problem);
}

static bool find_tls_files(struct secrets *secrets, struct server_options *server,
                           struct inquest_error *error)
{
    bool has_cert = server->tls_cert || find_credential("tls-cert", secrets->tls_cert),
         has_key = server->tls_key || find_credential("tls-key", secrets->tls_key);

    if (has_cert != has_key)
        return error_set(error, INQUEST_ERROR_SYSTEM, "--tls-cert and --tls-key go together");
    if (has_cert) {
        server->tls_cert = server->tls_cert ?: secrets->tls_cert;
        server->tls_key = server->tls_key ?: secrets->tls_key;
    }
    return true;
}

bool secrets_read(struct secrets *secrets, struct collector *collector,
                  struct server_options *server, bool is_public, struct inquest_error *error)
{
    return find_tls_files(secrets, server, error) &&
           read_secret(&collector->submit_token, secrets->submit_token_file, SUBMIT_TOKEN_VARIABLE,
                       "submit-token", error) &&
           read_secret(&collector->read_token, secrets->read_token_file, READ_TOKEN_VARIABLE,
                       "read-token", error) &&
           read_secret(&collector->admin_token, secrets->admin_token_file, ADMIN_TOKEN_VARIABLE,
                       "admin-token", error) &&
           read_secret(&collector->symbols_token, secrets->symbols_token_file,
                       SYMBOLS_TOKEN_VARIABLE, "symbols-token", error) &&
           check_tokens(collector, is_public, error) && read_webhook(secrets, error);
}
