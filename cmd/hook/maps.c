#include "cmd/hook/maps.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool path_strip_deleted(char *path)
{
    static const char mark[] = " (deleted)";
    size_t length = strlen(path);

    if (length < strlen(mark) || strcmp(path + length - strlen(mark), mark) != 0)
        return false;
    path[length - strlen(mark)] = '\0';
    return true;
}

bool maps_next(const char **text, struct mapping *mapping)
{
    if (!*text || !**text)
        return false;

    const char *line = *text, *end = strchrnul(line, '\n');
    const char *path = memchr(line, '/', (size_t)(end - line));
    char *rest;

    *text = *end ? end + 1 : end;
    mapping->start = strtoull(line, &rest, 16);
    mapping->end = *rest == '-' ? strtoull(rest + 1, &rest, 16) : 0;
    mapping->executable = end - rest > 3 && rest[3] == 'x';
    snprintf(mapping->path, sizeof mapping->path, "%.*s", path ? (int)(end - path) : 0,
             path ? path : "");
    mapping->deleted = path_strip_deleted(mapping->path);
    return true;
}
