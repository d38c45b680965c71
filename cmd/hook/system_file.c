#include "cmd/hook/system_file.h"

#include "lib/base/cleanup.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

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
