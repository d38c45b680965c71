#include "cmd/batch/archive.h"

#include "lib/base/io.h"

#include <archive.h>
#include <archive_entry.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>

enum { HEAD_SIZE = 1 << 20, BLOCK_SIZE = 128 << 10 };

static la_ssize_t read_block(struct archive *archive, void *context, const void **bytes)
{
    struct members *members = context;

    (void)archive;
    if (!members->size) {
        size_t size = content_next(members->content, bytes);
        members->offset += size;
        return (la_ssize_t)size;
    }
    size_t size =
        members->fd >= 0
            ? read_at(members->fd, members->block, BLOCK_SIZE, members->offset)
            : spill_file_read(&members->copy, members->offset, members->block, BLOCK_SIZE);
    ++*members->heartbeat;
    members->offset += size;
    *bytes = members->block;
    return (la_ssize_t)size;
}

static la_int64_t seek_to(struct archive *archive, void *context, la_int64_t offset, int whence)
{
    struct members *members = context;
    uint64_t base = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? members->offset : members->size;

    (void)archive;
    if (base + (uint64_t)offset > INT64_MAX)
        return ARCHIVE_FATAL;
    return (la_int64_t)(members->offset = base + (uint64_t)offset);
}

/* This never skips past the end, or a member that is cut short would seem whole. */
static la_int64_t skip_over(struct archive *archive, void *context, la_int64_t wanted)
{
    struct members *members = context;
    uint64_t size = MIN((uint64_t)wanted, members->size - MIN(members->offset, members->size));

    (void)archive;
    members->offset += size;
    return (la_int64_t)size;
}

static int format_of(const struct members *members)
{
    return archive_format(members->archive) & ARCHIVE_FORMAT_BASE_MASK;
}

/* Formats are listed one by one: some of the other filters run programs, and the mtree format opens
 * files. */
static void choose_formats(struct archive *archive, const struct content *content)
{
    archive_read_support_format_zip_seekable(archive);
    if (content->format.kind == FORMAT_PROGRAM)
        return;
    if (content->format.kind == FORMAT_WRAPPER) {
        archive_read_support_filter_compress(archive);
        archive_read_support_filter_rpm(archive);
        archive_read_support_format_raw(archive);
    }
    /* Else any file that starts with zeros would be searched to its end for a second tar. */
    if (!content->starts_with_zeros) {
        archive_read_support_format_tar(archive);
        archive_read_set_format_option(archive, "tar", "read_concatenated_archives", "1");
    }
    archive_read_support_format_7zip(archive);
    archive_read_support_format_ar(archive);
    archive_read_support_format_cab(archive);
    archive_read_support_format_cpio(archive);
    archive_read_support_format_iso9660(archive);
    archive_read_support_format_lha(archive);
    archive_read_support_format_rar(archive);
    archive_read_support_format_rar5(archive);
    archive_read_support_format_xar(archive);
    archive_read_support_format_zip_streamable(archive);
}

static const char *library_reason(const struct members *members)
{
    const char *reason = archive_error_string(members->archive);
    return reason ? reason : "it is damaged";
}

/* A tar ends with two blocks of zeros, padded to a whole record. More zeros than that are space
 * that a download set aside and never filled. */
static bool is_tar_padding(uint64_t zeros, uint64_t total)
{
    enum { END_MARK = 1024, USUAL_RECORD = 10240, TAPE_RECORD = 126 * 512, MAX_RECORD = 1 << 20 };
    uint64_t record = total % TAPE_RECORD ? MIN(total & -total, MAX_RECORD) : TAPE_RECORD;

    return zeros && zeros < END_MARK + MAX(record, USUAL_RECORD);
}

/* For an archive in which libarchive has found no more entries, and no fault. */
static bool ends_too_soon(const struct members *members)
{
    enum { DEBIAN_PACKAGE_MEMBERS = 3 };
    uint64_t used = (uint64_t)archive_filter_bytes(members->archive, 0),
             tail = used - (uint64_t)archive_read_header_position(members->archive);

    switch (format_of(members)) {
    case ARCHIVE_FORMAT_TAR:
        return !is_tar_padding(tail, used);
    case ARCHIVE_FORMAT_ISO9660:
        return !members->index; /* its root folder is zeros */
    case ARCHIVE_FORMAT_AR:
        /* The format has no end mark, and libarchive takes part of a header for the end. */
        return members->offset > used ||
               (members->content->is_debian_package && members->index + 1 < DEBIAN_PACKAGE_MEMBERS);
    default:
        return false;
    }
}

/* Past the first entry, libarchive's words depend on which members this worker happened to read. */
static bool end_entries(struct members *members, int result)
{
    struct inquest_error stream;

    if (!members->size &&
        !content_verify(members->content, result == ARCHIVE_EOF ? UINT64_MAX : 0, &stream))
        return error_set(&members->failure, stream.kind,
                         "%s, so its cores may be missing or wrongly read", stream.message);
    if (result != ARCHIVE_EOF && !members->entry)
        return error_set(&members->failure, INQUEST_ERROR_DAMAGED,
                         "this is %s that cannot be read: %s", members->content->format.description,
                         library_reason(members));
    if (result != ARCHIVE_EOF || ends_too_soon(members))
        error_set(&members->failure, INQUEST_ERROR_DAMAGED,
                  "this archive is truncated, damaged or one part of several, so cores may be "
                  "missing");
    return false;
}

static bool next_entry(struct members *members)
{
    struct archive_entry *entry;
    int result = archive_read_next_header(members->archive, &entry);

    members->consumed = members->position = 0;
    members->damage.kind = 0;
    members->has_read_failed = false;
    if (result != ARCHIVE_OK && result != ARCHIVE_WARN)
        return end_entries(members, result);
    members->entry = entry;
    return true;
}

static bool start(struct members *members)
{
    struct archive *archive = archive_read_new();

    archive_read_free(members->archive);
    members->archive = archive;
    members->entry = NULL;
    members->index = members->offset = 0;
    members->needs_restart = false;
    if (!archive)
        return error_no_memory(&members->failure);
    choose_formats(archive, members->content);
    if (members->size)
        archive_read_set_seek_callback(archive, seek_to);
    int result = archive_read_open2(archive, members, NULL, read_block,
                                    members->size ? skip_over : NULL, NULL);
    return result == ARCHIVE_OK ? next_entry(members) : end_entries(members, result);
}

static bool restart(struct members *members)
{
    if (members->size || content_open(members->content))
        return start(members);
    members->failure = members->content->failure;
    return false;
}

static bool make_copy(struct members *members)
{
    bool is_whole = content_copy(members->content, &members->copy, &members->failure);

    members->size = members->copy.end;
    return is_whole;
}

bool members_open(struct members *members, struct content *content, int fd,
                  _Atomic uint64_t *heartbeat)
{
    enum format_kind kind = content->format.kind;
    bool is_archive =
        kind == FORMAT_ARCHIVE || kind == FORMAT_INDEXED_ARCHIVE || kind == FORMAT_WRAPPER;
    struct stat status;

    *members =
        (struct members){content, content->is_compressed ? -1 : fd, heartbeat, SPILL_FILE_INIT};
    /* Some formats have no magic number at their start, and a zip can follow a program. */
    if (!is_archive && kind != FORMAT_UNKNOWN && (kind != FORMAT_PROGRAM || members->fd < 0))
        return false;
    if (!(members->head = malloc(HEAD_SIZE + BLOCK_SIZE)))
        return error_no_memory(&members->failure);
    members->block = members->head + HEAD_SIZE;
    if (members->fd >= 0 && fstat(fd, &status) == 0)
        members->size = (uint64_t)status.st_size;
    if ((members->size || kind != FORMAT_INDEXED_ARCHIVE || make_copy(members)) && start(members))
        return true;
    if (!is_archive)
        members->failure.kind = 0;
    return false;
}

void members_close(struct members *members)
{
    if (!members->content)
        return;
    archive_read_free(members->archive);
    spill_file_deinit(&members->copy);
    free(members->head);
}

bool members_seek(struct members *members, uint64_t index)
{
    if (members->failure.kind || (members->needs_restart && !restart(members)))
        return false;
    for (; members->index < index; members->index++)
        if (!next_entry(members))
            return false;
    return true;
}

bool members_hide_zeroed_end(const struct members *members)
{
    return format_of(members) == ARCHIVE_FORMAT_ISO9660;
}

bool members_have_checksums(const struct members *members)
{
    int format = format_of(members);
    return format != ARCHIVE_FORMAT_TAR && format != ARCHIVE_FORMAT_CPIO &&
           format != ARCHIVE_FORMAT_AR && format != ARCHIVE_FORMAT_ISO9660;
}

/* The members after a bad one must fare the same whichever worker has them, so the one that met
 * it starts afresh. A zip's members stand alone. */
static void note_damage(struct members *members, ssize_t result)
{
    members->has_read_failed = true;
    members->needs_restart = result == ARCHIVE_FATAL || format_of(members) != ARCHIVE_FORMAT_ZIP;
    if (!members->size && !content_verify(members->content, 0, &members->damage))
        return;
    const char *reason = library_reason(members);
    error_set(&members->damage, INQUEST_ERROR_DAMAGED, "it cannot be read whole: %.*s",
              (int)strcspn(reason, "\n"), reason);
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
    ssize_t got = members->has_read_failed ? 0 : archive_read_data(members->archive, buffer, size);
    if (got < 0) {
        note_damage(members, got);
        return 0;
    }
    if (members->consumed < HEAD_SIZE)
        memcpy(members->head + members->consumed, buffer,
               MIN((size_t)got, HEAD_SIZE - members->consumed));
    members->position = members->consumed += (uint64_t)got;
    return got;
}

/* Damage that was met stays known, though the next pass may stop short of it. */
static bool rewind_member(void *context)
{
    struct members *members = context;
    struct inquest_error damage = members->damage;

    members->position = 0;
    if (members->consumed <= HEAD_SIZE)
        return true;
    members->needs_restart = true;
    bool found = members_seek(members, members->index);
    members->damage = damage;
    return found;
}

struct inquest_reader members_reader(struct members *members)
{
    return (struct inquest_reader){members, read_member, rewind_member};
}
