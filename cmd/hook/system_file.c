#include "cmd/hook/system_file.h"

#include "lib/base/cleanup.h"
#include "lib/base/io.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

char *system_file_read(int folder, const char *path, size_t *size)
{
    AUTO_CLOSE int fd = openat(folder, path, O_RDONLY | O_CLOEXEC);
    char *text = NULL, piece[4096];
    size_t length = 0;
    FILE *copy = fd < 0 ? NULL : open_memstream(&text, &length);

    if (!copy)
        return NULL;
    ssize_t got;
    while ((got = TEMP_FAILURE_RETRY(read(fd, piece, sizeof piece))) > 0 &&
           fwrite(piece, (size_t)got, 1, copy)) {
    }
    if (fclose(copy) != 0 || got) {
        free(text);
        return NULL;
    }
    if (size)
        *size = length;
    return text;
}

char *system_file_read_regular(int fd, size_t max_size, size_t *size)
{
    struct stat status;
    char *text = fd >= 0 && fstat(fd, &status) == 0 && (uint64_t)status.st_size <= max_size
                     ? malloc((size_t)status.st_size + 1)
                     : NULL;

    if (!text)
        return NULL;
    size_t length = read_at(fd, text, (size_t)status.st_size, 0);
    text[length] = '\0';
    if (size)
        *size = length;
    return text;
}

static void read_id(const char *path, char id[33])
{
    AUTO_FREE char *text = system_file_read(AT_FDCWD, path, NULL);
    size_t length = 0;

    for (const char *at = text; at && *at && length < 32; at++)
        if (isxdigit((unsigned char)*at))
            id[length++] = *at;
    id[length == 32 ? length : 0] = '\0';
}

void this_boot_id(char id[33])
{
    read_id("/proc/sys/kernel/random/boot_id", id);
}

void this_machine_id(char id[33])
{
    read_id("/etc/machine-id", id);
}

bool is_this_boot(const char *boot_id)
{
    char own_id[33];

    this_boot_id(own_id);
    return strcmp(own_id, boot_id) == 0;
}
