/* These only peek, so that they bring no more of the environment into a slim core. */
#include "lib/testing/variables.h"

#include "lib/base/cleanup.h"
#include "lib/base/libc_names.h"
#include "lib/elf/symbol_source.h"
#include "lib/testing/memory_source.h"

#include <sys/param.h>

enum { MAX_START_SIZE = 6 << 20, MAX_VARIABLES = 1 << 14, MAX_NAME = 64 };

/* The arguments' strings and then the environment's lie between these two addresses. */
static bool start_strings(const struct module_map *map, uint64_t *start, uint64_t *end)
{
    *start = map->snapshot->notes.auxv[AT_RANDOM];
    *end = map->snapshot->notes.auxv[AT_EXECFN];
    return *start && *end > *start && *end - *start <= MAX_START_SIZE;
}

static const char *copy_value(struct module_map *map, const char *value, size_t room)
{
    return arena_copy(&map->arena, value, strnlen(value, MIN(room, MAX_TEST_NAME)));
}

const char *variable_at_start(struct module_map *map, const char *name)
{
    const struct address_space *space = &map->snapshot->space;
    char wanted[MAX_NAME];
    size_t length = (size_t)snprintf(wanted, sizeof wanted, "%c%s=", '\0', name);
    uint64_t start, end;

    if (!start_strings(map, &start, &end) || !address_space_is_at_hand(space, start))
        return NULL;
    AUTO_FREE char *text = malloc(end - start);
    if (!text)
        return shortage_note(), NULL;
    size_t size = address_space_peek(space, start, text, end - start);
    const char *found = memmem(text, size, wanted, length);
    return found ? copy_value(map, found + length, size - (size_t)(found - text) - length) : NULL;
}

/* A program that names the variable has the live copy of it. */
static uint64_t find_environ(struct module_map *map)
{
    uint64_t place = map->program ? module_export(map, map->program, "environ") : 0;

    ARRAY_FOR_EACH (module, &map->modules)
        if (!place && path_is_libc((*module)->info.path))
            place = module_export(map, *module, "environ");
    return place;
}

const char *variable_set_since(struct module_map *map, const char *name)
{
    const struct address_space *space = &map->snapshot->space;
    uint64_t place = find_environ(map), list = place ? memory_peek_word(space, place) : 0, start,
             end;
    char text[MAX_NAME + MAX_TEST_NAME];
    size_t length = strlen(name);

    start_strings(map, &start, &end);
    for (uint64_t i = 0; list && i < MAX_VARIABLES; i++) {
        uint64_t entry = memory_peek_word(space, list + i * space->format.word_size);
        if (!entry)
            break;
        size_t size =
            entry >= start && entry < end ? 0 : address_space_peek(space, entry, text, sizeof text);
        if (size > length && memcmp(text, name, length) == 0 && text[length] == '=')
            return copy_value(map, text + length + 1, size - length - 1);
    }
    return NULL;
}
