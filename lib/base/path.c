#include "lib/base/path.h"

#include <string.h>

char *path_join(struct arena *arena, const char *folder, const char *path)
{
    if (!folder)
        return NULL;
    return *path == '/' || !*folder ? arena_string(arena, path)
                                    : arena_format(arena, "%s/%s", folder, path);
}

char *path_simplify(char *path)
{
    char *start = path + (*path == '/'), *end = start, *floor = start, *rest;

    for (char *part = strtok_r(start, "/", &rest); part; part = strtok_r(NULL, "/", &rest)) {
        bool is_parent = strcmp(part, "..") == 0;
        size_t length = strlen(part);
        if (is_parent && end > floor) {
            while (end > floor && *--end != '/')
                ;
        } else if (strcmp(part, ".") != 0) {
            if (end > start)
                *end++ = '/';
            end = (char *)memmove(end, part, length) + length;
            floor = is_parent ? end : floor;
        }
    }
    *end = '\0';
    return path;
}

int folder_length(const char *path)
{
    return (int)(basename(path) - path);
}
