/* What an archive's header says of the current member. */
#include "cmd/batch/archive.h"

#include <archive.h>
#include <archive_entry.h>
#include <string.h>
#include <sys/param.h>

const char *members_name(const struct members *members)
{
    const char *name = archive_entry_pathname(members->entry);
    return name ? name : "(a name that cannot be decoded)";
}

uint64_t members_size(const struct members *members)
{
    return members->entry ? (uint64_t)MAX(archive_entry_size(members->entry), 0) : 0;
}

time_t members_modified(const struct members *members)
{
    return members->entry ? archive_entry_mtime(members->entry) : 0;
}

ssize_t members_attribute(const void *members, const char *name, char *value, size_t size)
{
    struct archive_entry *entry = ((const struct members *)members)->entry;
    const char *its_name;
    const void *bytes;
    size_t length;

    if (!entry || !archive_entry_xattr_reset(entry))
        return -1;
    while (archive_entry_xattr_next(entry, &its_name, &bytes, &length) == ARCHIVE_OK)
        if (strcmp(its_name, name) == 0 && length && length <= size) {
            memcpy(value, bytes, length);
            return (ssize_t)length;
        }
    return -1;
}

enum member_kind members_kind(const struct members *members)
{
    struct archive_entry *entry = members->entry;
    const char *target = archive_entry_symlink(entry);
    /* The bytes of a file with several names come with just one of them. */
    bool is_other_name =
        !members_size(members) && (archive_entry_hardlink(entry) || archive_entry_nlink(entry) > 1);

    if (archive_entry_filetype(entry) == AE_IFDIR)
        return MEMBER_FOLDER;
    if (target && *target)
        return *target == '/' ? MEMBER_LINK_OUT : MEMBER_OTHER;
    if (is_other_name)
        return MEMBER_OTHER;
    return archive_entry_is_data_encrypted(entry) ? MEMBER_ENCRYPTED : MEMBER_FILE;
}
