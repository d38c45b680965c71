#include "cmd/command.h"
#include "cmd/delivery.h"
#include "report/stored.h"
#include "report/terminal.h"
#include "report/upload/outbox.h"
#include "report/upload/sender.h"

struct upload {
    struct delivery_options delivery;
    char **files;
    int file_count;
};

enum { TO = 0x300 };

static const struct argp_option option_list[] = {
    {"to", TO, "URL", 0, "The collector; the default is $" UPLOAD_URL_VARIABLE},
    {0},
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    struct upload *self = state->input;

    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &self->delivery;
        break;
    case TO:
        delivery_set_url(state, &self->delivery, value);
        break;
    case ARGP_KEY_ARGS:
        self->files = state->argv + state->next;
        self->file_count = state->argc - state->next;
        break;
    case ARGP_KEY_END:
        if (!self->delivery.url && !getenv(UPLOAD_URL_VARIABLE))
            argp_error(state, "name the collector with --to");
        else if (!self->delivery.url)
            delivery_set_url(state, &self->delivery, getenv(UPLOAD_URL_VARIABLE));
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static const struct argp_child children[] = {{&delivery_argp}, {0}};

static const struct argp argp = {
    option_list,
    parse_option,
    "--to URL [FILE...]",
    "Send the JSON reports named, and all that wait in the spool for the same URL.",
    children,
};

static bool spool_file(const struct upload *self, const struct outbox *outbox, const char *path)
{
    struct inquest_error error;
    AUTO_JSON json_object *report = json_read_file(path, &error);

    if (report && report_check(report, &error) &&
        outbox_add(outbox, report, self->delivery.with_arguments, &error))
        return true;
    complain("%s: %s", path, error.message);
    return false;
}

static enum delivery send_file(struct sender *sender, const char *path)
{
    struct inquest_error error;
    AUTO_JSON json_object *report = json_read_file(path, &error);
    size_t size = 0;
    const char *body = report ? json_serialize(report, &size) : NULL;
    enum delivery result = body ? sender_post(sender, body, size, &error) : DELIVERY_REFUSED;

    if (result == DELIVERED)
        unlink(path);
    else
        complain("upload failed: %s", error.message);
    return result;
}

static bool send_waiting(struct sender *sender, const struct outbox *outbox)
{
    AUTO_JSON json_object *paths = outbox_list(outbox);
    size_t waiting = json_count(paths);
    enum delivery result = DELIVERED;

    for (size_t i = 0; i < json_count(paths) && result != DELIVERY_FAILED; i++) {
        result = send_file(sender, json_object_get_string(json_object_array_get_idx(paths, i)));
        waiting -= result == DELIVERED;
    }
    if (waiting)
        complain("%zu %s in %s; 'inquest upload --to URL' tries again", waiting,
                 waiting == 1 ? "report waits" : "reports wait", outbox->folder);
    return !waiting;
}

int main(int argc, char **argv)
{
    CLEANUP(sender_deinit) struct sender sender = {0};
    CLEANUP(outbox_deinit) struct outbox outbox = {0};
    struct inquest_error error;
    struct upload self = {0};
    bool ok = true;

    argp_err_exit_status = EXIT_USAGE;
    if (argp_parse(&argp, argc, argv, 0, NULL, &self) != 0)
        return EXIT_FAILURE;
    if (!sender_init(&sender, self.delivery.url, &error) ||
        !outbox_init(&outbox, self.delivery.spool, self.delivery.url, &error)) {
        complain("%s", error.message);
        return EXIT_FAILURE;
    }
    for (int i = 0; i < self.file_count; i++)
        ok &= spool_file(&self, &outbox, self.files[i]);
    return send_waiting(&sender, &outbox) && ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
