#include "cmd/hook/journal.h"

#include "cmd/common/out_of_memory.h"
#include "lib/base/clock.h"
#include "lib/base/error.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <systemd/sd-journal.h>

#define COREDUMP_MATCH "MESSAGE_ID=fc2e22bc6ee647b6b90729ab34a250b1"

enum { REMEMBERED_BOOTS = 100 };

static bool jump_to(struct journal *journal, const char *cursor)
{
    return sd_journal_seek_cursor(journal->handle, cursor) >= 0 &&
           sd_journal_next(journal->handle) > 0 &&
           sd_journal_test_cursor(journal->handle, cursor) > 0;
}

/* The cursor's entry may be gone: vacuumed, or lost with a volatile journal. libsystemd would then
 * go by the clock, which a host may have set back since. So all is read again, and each boot's own
 * monotonic time tells what has been seen. */
static int resume(struct journal *journal)
{
    const char *cursor = json_get_text(journal->position, "cursor");
    char boot[33];

    if (json_object_deep_copy(json_get(journal->position, "boots"), &journal->seen_boots, NULL))
        return -ENOMEM;
    if (!cursor || !jump_to(journal, cursor))
        return sd_journal_seek_head(journal->handle);
    /* Within its own boot, the cursor says exactly what was seen. Entries of other boots may be
     * sorted after it, so their times are still checked. */
    journal_boot_id(journal, boot);
    json_object_object_del(journal->seen_boots, boot);
    return 0;
}

bool journal_open(struct journal *journal, const char *folder, json_object *position,
                  struct inquest_error *error)
{
    const char *name = folder ? folder : "of this system";
    uint64_t size = 0;

    *journal = (struct journal){0};
    if (!json_object_is_type(json_get(position, "boots"), json_type_object) ||
        json_object_deep_copy(position, &journal->position, NULL) != 0)
        json_set(journal->position = json_object_new_object(), "boots", json_object_new_object());

    int result = folder ? sd_journal_open_directory(&journal->handle, folder, 0)
                        : sd_journal_open(&journal->handle, SD_JOURNAL_LOCAL_ONLY);
    /* libsystemd notices rotated files only once the descriptor is made, so that comes first. */
    if (result < 0 || (result = journal->fd = sd_journal_get_fd(journal->handle)) < 0 ||
        (result = sd_journal_set_data_threshold(journal->handle, 0)) < 0 ||
        (result = sd_journal_add_match(journal->handle, COREDUMP_MATCH, 0)) < 0 ||
        (result = sd_journal_get_usage(journal->handle, &size)) < 0 ||
        (result = resume(journal)) < 0)
        return error_set(error, INQUEST_ERROR_SYSTEM, "cannot open the journal %s: %s", name,
                         strerror(-result));
    return size || error_set(error, INQUEST_ERROR_SYSTEM,
                             "the journal %s has no *.journal file that this user can read", name);
}

void journal_deinit(struct journal *journal)
{
    sd_journal_close(journal->handle);
    json_object_put(journal->position);
    json_object_put(journal->seen_boots);
    *journal = (struct journal){0};
}

static uint64_t monotonic_time(struct journal *journal, char boot_id[33])
{
    sd_id128_t boot = {0};
    uint64_t time = 0;

    sd_journal_get_monotonic_usec(journal->handle, &time, &boot);
    sd_id128_to_string(boot, boot_id);
    return time;
}

void journal_boot_id(struct journal *journal, char id[33])
{
    monotonic_time(journal, id);
}

uint64_t journal_microseconds(struct journal *journal)
{
    uint64_t time = 0;

    sd_journal_get_realtime_usec(journal->handle, &time);
    return time;
}

static bool was_seen(struct journal *journal)
{
    char boot[33];
    int64_t monotonic = (int64_t)monotonic_time(journal, boot);
    json_object *last = json_get(journal->seen_boots, boot);
    int64_t last_monotonic = json_get_number(last, "monotonic");

    return last && (monotonic == last_monotonic ? (int64_t)journal_microseconds(journal) <=
                                                      json_get_number(last, "realtime")
                                                : monotonic < last_monotonic);
}

bool journal_mark(struct journal *journal, struct journal_mark *mark)
{
    mark->monotonic = monotonic_time(journal, mark->boot_id);
    mark->realtime = journal_microseconds(journal);
    return sd_journal_get_cursor(journal->handle, &mark->cursor) >= 0;
}

void journal_advance(struct journal *journal, const struct journal_mark *mark)
{
    json_object *boots = json_get(journal->position, "boots"), *last = json_object_new_object();

    json_set_number(last, "monotonic", (int64_t)mark->monotonic);
    json_set_number(last, "realtime", (int64_t)mark->realtime);
    json_object_object_del(boots, mark->boot_id);
    json_object_object_add(boots, mark->boot_id, last);
    if (json_object_object_length(boots) > REMEMBERED_BOOTS) {
        struct json_object_iterator oldest = json_object_iter_begin(boots);
        json_object_object_del(boots, json_object_iter_peek_name(&oldest));
    }
    json_set_text(journal->position, "cursor", mark->cursor);
}

static int check_move(int result, struct inquest_error *error)
{
    if (result < 0)
        error_set(error, INQUEST_ERROR_SYSTEM, "cannot read the journal: %s", strerror(-result));
    return result < 0 ? -1 : result;
}

int journal_next(struct journal *journal, struct inquest_error *error)
{
    int result;

    /* New files come first: an entry in one is passed over once a later entry has been read. */
    do {
        if ((result = sd_journal_process(journal->handle)) >= 0)
            result = sd_journal_next(journal->handle);
    } while (result > 0 && was_seen(journal));
    return check_move(result, error);
}

int journal_seek(struct journal *journal, const char *cursor, struct inquest_error *error)
{
    int result = sd_journal_process(journal->handle);

    if (result >= 0 && jump_to(journal, cursor))
        return 1;
    /* Among files whose clocks disagree, a jump can land on another entry. */
    if (result >= 0 && (result = sd_journal_seek_head(journal->handle)) >= 0)
        do
            result = sd_journal_next(journal->handle);
        while (result > 0 && sd_journal_test_cursor(journal->handle, cursor) <= 0);
    return check_move(result, error);
}

int journal_timeout(struct journal *journal)
{
    uint64_t due = UINT64_MAX;

    sd_journal_get_timeout(journal->handle, &due);
    double left = (double)due / 1e6 - clock_seconds();
    return due == UINT64_MAX ? -1 : left > 0 ? (int)left + 1 : 0;
}

const void *journal_bytes(struct journal *journal, const char *field, size_t *size)
{
    const void *data;

    /* A core that is too large to hold must not stop every crash after it. */
    out_of_memory_tolerate(true);
    int result = sd_journal_get_data(journal->handle, field, &data, size);
    out_of_memory_tolerate(false);
    if (result < 0) {
        errno = -result;
        *size = 0;
        return NULL;
    }
    *size -= strlen(field) + 1;
    return (const char *)data + strlen(field) + 1;
}

char *journal_text(struct journal *journal, const char *field)
{
    enum { MAX_TEXT = 4 << 20 };
    size_t size;
    const char *text = journal_bytes(journal, field, &size);

    return size ? strndup(text, size < MAX_TEXT ? size : MAX_TEXT) : NULL;
}

int64_t journal_number(struct journal *journal, const char *field)
{
    AUTO_FREE char *text = journal_text(journal, field);
    char *end;

    if (!text || !isdigit((unsigned char)*text))
        return -1;
    errno = 0;
    int64_t number = strtoll(text, &end, 10);
    return *end || errno ? -1 : number;
}
