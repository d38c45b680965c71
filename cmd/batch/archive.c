#include "cmd/batch/archive.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { HEAD_SIZE = 1 << 20, BLOCK_SIZE = 128 << 10 };

static bool next_entry(struct members *members, const char **error)
{
    int result = archive_read_next_header(members->archive, &members->entry);

    members->consumed = members->position = 0;
    if (result == ARCHIVE_OK || result == ARCHIVE_WARN)
        return true;
    const char *reason = archive_error_string(members->archive);
    *error = result == ARCHIVE_EOF ? NULL : reason ? reason : "the archive is damaged";
    return false;
}

/* Filters are named one by one: some of the others would run outside programs. */
static bool start(struct members *members)
{
    struct archive *archive = archive_read_new();
    const char *ignored;

    archive_read_free(members->archive);
    members->archive = archive;
    members->index = 0;
    if (!archive)
        return false;
    archive_read_support_filter_zstd(archive);
    archive_read_support_filter_xz(archive);
    archive_read_support_filter_lz4(archive);
    archive_read_support_filter_gzip(archive);
    archive_read_support_filter_bzip2(archive);
    archive_read_support_format_tar(archive);
    archive_read_support_format_zip(archive);
    return archive_read_open_filename(archive, members->path, BLOCK_SIZE) == ARCHIVE_OK &&
           next_entry(members, &ignored);
}

bool members_open(struct members *members, const char *path)
{
    *members = (struct members){.path = path, .head = malloc(HEAD_SIZE)};
    return members->head && start(members);
}

void members_close(struct members *members)
{
    archive_read_free(members->archive);
    free(members->head);
}

bool members_seek(struct members *members, uint64_t index, const char **error)
{
    for (; members->index < index; members->index++)
        if (!next_entry(members, error))
            return false;
    return true;
}

const char *members_name(const struct members *members)
{
    const char *name = archive_entry_pathname(members->entry);
    return archive_entry_filetype(members->entry) == AE_IFDIR ? NULL
           : name                                             ? name
                                                              : "(a name that cannot be decoded)";
}

static ssize_t read_member(void *context, void *buffer, size_t size)
{
    struct members *members = context;

    if (members->position < members->consumed) {
        size = MIN(size, members->consumed - members->position);
        memcpy(buffer, members->head + members->position, size);
        members->position += size;
        return (ssize_t)size;
    }
    ssize_t got = archive_read_data(members->archive, buffer, size);
    /* An archive that is cut short leaves a truncated core, and fails at its next entry. */
    if (got < 0 && members->consumed)
        return 0;
    if (got < 0) {
        errno = archive_entry_is_encrypted(members->entry) ? ENOKEY : EIO;
        return -1;
    }
    if (members->consumed < HEAD_SIZE)
        memcpy(members->head + members->consumed, buffer,
               MIN((size_t)got, HEAD_SIZE - members->consumed));
    members->position = members->consumed += (uint64_t)got;
    return got;
}

static bool rewind_member(void *context)
{
    struct members *members = context;
    uint64_t index = members->index;
    const char *ignored;

    members->position = 0;
    return members->consumed <= HEAD_SIZE ||
           (start(members) && members_seek(members, index, &ignored));
}

struct inquest_reader members_reader(struct members *members)
{
    return (struct inquest_reader){members, read_member, rewind_member};
}
