#include "cmd/hook/state.h"

#include "cmd/hook/system_file.h"
#include "lib/base/error.h"
#include "lib/base/whole_file.h"
#include "report/json_read.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <sys/file.h>

struct state_path state_path(const char *folder, const char *format, ...)
{
    struct state_path path;
    int length = snprintf(path.text, sizeof path.text, "%.*s/", PATH_MAX - 2, folder);
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(path.text + length, sizeof path.text - (size_t)length, format, arguments);
    va_end(arguments);
    return path;
}

bool state_write(const char *path, const void *data, size_t size, struct inquest_error *error)
{
    return whole_file_write(path, FILE_PRIVATE, data, size) ||
           error_set(error, INQUEST_ERROR_SYSTEM, "cannot write %s: %m", path);
}

static json_object *build_empty(void)
{
    json_object *document = json_object_new_object();

    json_set_number(document, "version", STATE_VERSION);
    json_set(document, "journals", json_object_new_object());
    json_set(document, "storms", json_object_new_object());
    json_set(document, "sealed", json_object_new_array());
    return document;
}

static bool check_document(json_object *document, const char *path, struct inquest_error *error)
{
    int64_t version = json_get_number(document, "version");

    if (version > STATE_VERSION)
        return error_set(error, INQUEST_ERROR_UNSUPPORTED,
                         "%s has version %" PRId64
                         ", from a newer inquest; this one reads up to %d",
                         path, version, STATE_VERSION);
    return (version > 0 && json_object_is_type(json_get(document, "journals"), json_type_object) &&
            json_object_is_type(json_get(document, "storms"), json_type_object) &&
            json_object_is_type(json_get(document, "sealed"), json_type_array)) ||
           error_set(error, INQUEST_ERROR_DAMAGED,
                     "%s is damaged; remove it, and the journal is read again from its start",
                     path);
}

bool state_load(struct state *state, const char *folder, struct inquest_error *error)
{
    struct state_path path = state_path(folder, "state.json");
    size_t size;

    *state = (struct state){folder, -1};
    if (!make_private_folder(folder) ||
        (state->lock = open(state_path(folder, "lock").text, O_RDWR | O_CREAT | O_CLOEXEC, 0600)) <
            0 ||
        TEMP_FAILURE_RETRY(flock(state->lock, LOCK_EX)) != 0)
        return error_set(error, INQUEST_ERROR_SYSTEM, "cannot use the state folder %s: %m", folder);
    whole_file_sweep(folder, 0);

    AUTO_FREE char *text = system_file_read(AT_FDCWD, path.text, &size);
    if (!text && errno != ENOENT)
        return error_set(error, INQUEST_ERROR_SYSTEM, "cannot read %s: %m", path.text);
    state->document = text ? json_parse(text, size, error) : build_empty();
    return check_document(state->document, path.text, error);
}

bool state_save(const struct state *state, struct inquest_error *error)
{
    size_t size = 0;
    const char *text = json_serialize(state->document, &size);

    return size ? state_write(state_path(state->folder, "state.json").text, text, size, error)
                : error_no_memory(error);
}

void state_deinit(struct state *state)
{
    json_object_put(state->document);
    cleanup_close(&state->lock);
}
