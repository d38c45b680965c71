#include "cmd/hook/container/mount_table.h"

#include <string.h>

char *mount_unescape(char *text)
{
    char *end = text;

    for (const char *at = text; *at; end++) {
        bool is_escape = *at == '\\' && strspn(at + 1, "01234567") >= 3;
        *end = (char)(is_escape ? (at[1] & 3) << 6 | (at[2] & 7) << 3 | (at[3] & 7) : *at);
        at += is_escape ? 4 : 1;
    }
    *end = '\0';
    return text;
}

/* "ID PARENT DEVICE ROOT POINT OPTIONS [TAG...] - TYPE SOURCE OPTIONS" */
void mount_table_parse(mount_table *table, char *text)
{
    enum { ID, PARENT, DEVICE, ROOT, POINT, FIELD_COUNT };

    for (char *line; (line = strsep(&text, "\n"));) {
        char *fields[FIELD_COUNT];
        for (int i = 0; i < FIELD_COUNT; i++)
            fields[i] = strsep(&line, " ");
        if (!line || !(line = strstr(line, " - ")))
            continue;
        line += strlen(" - ");
        char *type = strsep(&line, " "), *source = strsep(&line, " ");
        if (line)
            ARRAY_PUSH(table, (struct mount_entry){
                                  strtol(fields[ID], NULL, 10), strtol(fields[PARENT], NULL, 10),
                                  fields[DEVICE], mount_unescape(fields[ROOT]),
                                  mount_unescape(fields[POINT]), type, source, line});
    }
}

/* A process keeps its root even if more is mounted on top of that. */
const struct mount_entry *mount_table_root(const mount_table *table)
{
    ARRAY_FOR_EACH (mount, table) {
        bool is_lowest = strcmp(mount->point, "/") == 0;
        for (size_t i = 0; is_lowest && i < table->count; i++)
            is_lowest = table->items + i == mount || table->items[i].id != mount->parent;
        if (is_lowest)
            return mount;
    }
    return NULL;
}

const struct mount_entry *mount_table_enter(const mount_table *table,
                                            const struct mount_entry *mount, const char *point)
{
    /* The count ends a loop of parents. */
    for (size_t depth = 0; depth < table->count; depth++) {
        const struct mount_entry *below = mount;
        ARRAY_FOR_EACH (child, table)
            if (child->parent == below->id && strcmp(child->point, point) == 0)
                mount = child;
        if (mount == below)
            break;
    }
    return mount;
}

const char *path_within(const char *folder, const char *path)
{
    size_t length = strcmp(folder, "/") == 0 ? 0 : strlen(folder);

    if (strncmp(path, folder, length) != 0 || (path[length] && path[length] != '/'))
        return NULL;
    return path + length + (path[length] == '/');
}
