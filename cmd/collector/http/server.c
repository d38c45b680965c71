#include "cmd/collector/http/server.h"

#include "cmd/collector/http/routes.h"
#include "lib/base/error.h"

#include <string.h>

/* The connections stay well within the usual limit of 1,024 descriptors. */
enum { MAX_CONNECTIONS = 480, STACK_BYTES = 512 << 10, MAX_DRAINED = 8 << 20 };

static struct deadline *deadline_of(struct MHD_Connection *connection)
{
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

/* Closing on a body that is still coming resets the connection, and the client may never see why.
 * So a refused body is read to its end, unless it is long or the client has not begun to send it.
 */
static bool is_worth_draining(const struct request *request)
{
    return !request_header(request, "Expect") && request_content_length(request) <= MAX_DRAINED;
}

static enum MHD_Result finish(struct request *request, struct deadline *deadline)
{
    deadline_pause(deadline);
    if (!request->status)
        request->route->serve(request);

    enum MHD_Result result = request_send(request);
    deadline_restart(deadline, request->reply.size);
    return result;
}

/* Called for the headers, for each piece of the body, and once more at the end. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method, const char *version,
                                  const char *data, size_t *size, void **state)
{
    struct server *server = context;
    struct request *request = *state;
    struct deadline *deadline = deadline_of(connection);

    (void)version;
    if (!request) {
        *state = request = request_create(server->collector, connection);
        if (!request)
            return MHD_NO;
        if (!route_choose(request, method, path) && !is_worth_draining(request))
            return finish(request, deadline);
        deadline_restart(deadline, 0);
        return MHD_YES;
    }
    if (!*size)
        return finish(request, deadline);
    /* Bytes of a refused body do not extend the deadline. */
    if (!request->status && request->route->check_headers && request_append(request, data, *size))
        deadline_credit(deadline, *size);
    *size = 0;
    return MHD_YES;
}

static void on_request_end(void *context, struct MHD_Connection *connection, void **state,
                           enum MHD_RequestTerminationCode reason)
{
    (void)context, (void)reason;
    request_destroy(*state);
    *state = NULL;
    deadline_restart(deadline_of(connection), 0);
}

static void on_connection(void *context, struct MHD_Connection *connection, void **deadline,
                          enum MHD_ConnectionNotificationCode event)
{
    struct server *server = context;

    if (event == MHD_CONNECTION_NOTIFY_STARTED)
        *deadline = deadline_create(
            &server->watchdog,
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd);
    else
        deadline_destroy(*deadline);
}

static bool read_pem(const char *path, char **text, struct inquest_error *error)
{
    AUTO_FILE FILE *file = fopen(path, "re");
    size_t room = 0;

    if (!file)
        return error_set(error, INQUEST_ERROR_SYSTEM, "cannot read %s: %m", path);
    return (getdelim(text, &room, '\0', file) > 0 && strstr(*text, "-----BEGIN ")) ||
           error_set(error, INQUEST_ERROR_DAMAGED, "%s is not a PEM file", path);
}

bool server_start(struct server *server, struct collector *collector, int listener,
                  const struct server_options *options, struct inquest_error *error)
{
    bool tls = options->tls_cert;

    *server = (struct server){collector};
    watchdog_init(&server->watchdog, options->timeout);
    if (tls && !(read_pem(options->tls_cert, &server->certificate, error) &&
                 read_pem(options->tls_key, &server->key, error)))
        return false;

    struct MHD_OptionItem settings[] = {
        {MHD_OPTION_LISTEN_SOCKET, listener},
        {MHD_OPTION_CONNECTION_LIMIT, MAX_CONNECTIONS},
        {MHD_OPTION_THREAD_STACK_SIZE, STACK_BYTES},
        {MHD_OPTION_CONNECTION_TIMEOUT, options->timeout},
        {tls ? MHD_OPTION_HTTPS_MEM_CERT : MHD_OPTION_END, 0, server->certificate},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, server->key},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"},
        {MHD_OPTION_END},
    };
    server->daemon =
        MHD_start_daemon(MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD |
                             MHD_USE_ITC | (tls ? MHD_USE_TLS : 0),
                         0, NULL, NULL, on_request, server, MHD_OPTION_ARRAY, settings,
                         MHD_OPTION_NOTIFY_COMPLETED, on_request_end, server,
                         MHD_OPTION_NOTIFY_CONNECTION, on_connection, server, MHD_OPTION_END);
    return server->daemon ||
           error_set(error, INQUEST_ERROR_SYSTEM, "cannot start the server%s",
                     tls ? "; is the key that of the certificate, and unencrypted?" : "");
}

void server_stop(struct server *server)
{
    if (server->daemon)
        MHD_stop_daemon(server->daemon);
    free(server->certificate);
    free(server->key);
}
