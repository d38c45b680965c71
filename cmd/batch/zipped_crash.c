#include "cmd/batch/zipped_crash.h"

#include "cmd/analyze/origin/origin.h"
#include "cmd/batch/archive.h"
#include "cmd/common/messages.h"
#include "lib/base/io.h"

#include <fnmatch.h>

struct zip {
    _Atomic uint64_t heartbeat;
    struct file_reader file;
    struct content content;
    struct members members;
};

static void zip_close(struct zip *zip)
{
    members_close(&zip->members);
    content_close(&zip->content);
}

static bool zip_open(struct zip *zip, int fd)
{
    zip->file = (struct file_reader){fd, &zip->heartbeat};
    zip->content.reader = file_reader(&zip->file);
    return content_open(&zip->content) &&
           members_open(&zip->members, &zip->content, fd, &zip->heartbeat);
}

static void add_record(json_object *records, struct members *members, const char *name)
{
    CLEANUP(content_close) struct content content = {members_reader(members)};
    AUTO_FREE char *key = strdup(name);
    AUTO_FREE char *text =
        key && content_open(&content) ? content_short_text(&content, MAX_RECORD_SIZE) : NULL;

    if (text)
        json_object_object_add(records, key, json_text(text));
}

/* False unless there is one core, and its record. Sets `core` to its index. */
static bool describe(int fd, json_object *description, uint64_t *core)
{
    enum { MAX_MEMBERS = 256 };
    CLEANUP(zip_close) struct zip zip = {0};
    json_object *records = json_set(description, "records", json_object_new_object());
    size_t cores = 0, dumps = 0;
    uint64_t index = 0;

    if (!records || !zip_open(&zip, fd))
        return false;
    for (; index < MAX_MEMBERS && members_seek(&zip.members, index); index++) {
        const char *name = basename(members_name(&zip.members));
        dumps += fnmatch("*-dump-info.json", name, 0) == 0;
        if (fnmatch("*.core", name, 0) == 0) {
            json_set_text(description, "name", name);
            *core = index;
            cores++;
        } else if (origin_is_record_name(name)) {
            add_record(records, &zip.members, name);
        }
    }
    return cores == 1 && dumps == 1 && index < MAX_MEMBERS;
}

static bool copy_core(int fd, uint64_t index, struct spill_file *copy, struct inquest_error *error)
{
    CLEANUP(zip_close) struct zip zip = {0};
    CLEANUP(content_close) struct content core = {members_reader(&zip.members)};

    if (!zip_open(&zip, fd) || !members_seek(&zip.members, index) || !content_open(&core))
        return error_set(error, INQUEST_ERROR_DAMAGED, "it could not be read again");
    if (!content_copy(&core, copy, error))
        return false;
    *error = zip.members.damage;
    return !error->kind;
}

bool zipped_crash_write(const char *path, int out)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    AUTO_JSON json_object *description = json_object_new_object();
    struct spill_file copy = {out, .is_unlimited = true};
    struct inquest_error error;
    uint64_t core = 0;
    size_t length;

    if (fd < 0 || !describe(fd, description, &core))
        return false;
    if (!copy_core(fd, core, &copy, &error)) {
        complain("%s:%s: %s", path, json_get_text_or(description, "name", ""), error.message);
        return false;
    }
    const char *text = json_serialize(description, &length);
    return text && write_at(out, text, length, copy.end) &&
           write_at(out, &copy.end, sizeof copy.end, copy.end + length);
}
