#include "lib/process/maps.h"

#include <stdlib.h>
#include <string.h>

static const char deleted_mark[] = " (deleted)";

bool path_is_deleted(const char *path)
{
    size_t length = strlen(path);

    return length >= strlen(deleted_mark) &&
           strcmp(path + length - strlen(deleted_mark), deleted_mark) == 0;
}

bool path_strip_deleted(char *path)
{
    if (!path_is_deleted(path))
        return false;
    path[strlen(path) - strlen(deleted_mark)] = '\0';
    return true;
}

static const char *next_field(const char *at)
{
    at += strcspn(at, " \n");
    return at + strspn(at, " ");
}

/* A newline is the one character that the kernel escapes. */
static void copy_path(char path[PATH_MAX], const char *at, const char *end)
{
    size_t length = 0;

    while (at < end && length < PATH_MAX - 1) {
        bool is_newline = strncmp(at, "\\012", 4) == 0;
        path[length++] = (char)(is_newline ? '\n' : *at);
        at += is_newline ? 4 : 1;
    }
    path[length] = '\0';
}

/* "start-end rwxp offset major:minor inode name" */
bool maps_next(const char **text, struct mapping *mapping)
{
    if (!*text || !**text)
        return false;

    const char *rights = next_field(*text), *offset = next_field(rights),
               *inode = next_field(next_field(offset)), *name = next_field(inode),
               *end = strchrnul(name, '\n');
    char *dash;

    mapping->start = strtoull(*text, &dash, 16);
    mapping->end = *dash == '-' ? strtoull(dash + 1, NULL, 16) : 0;
    mapping->offset = strtoull(offset, NULL, 16);
    mapping->inode = strtoull(inode, NULL, 10);
    mapping->flags = 0;
    for (; rights < offset; rights++)
        mapping->flags |= *rights == 'r' ? PF_R : *rights == 'w' ? PF_W : *rights == 'x' ? PF_X : 0;
    /* A program can name its anonymous memory, as "[anon:a/b]". */
    copy_path(mapping->path, *name == '/' ? name : end, end);
    *text = *end ? end + 1 : end;
    return true;
}
