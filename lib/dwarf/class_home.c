#include "lib/dwarf/class_home.h"

#include "lib/elf/symbol_table.h"

#include <ctype.h>
#include <stdio.h>

struct search {
    char prefix[256]; /* of the symbols of the class's members */
    uint64_t addresses[MAX_CLASS_HOMES];
    size_t count;
};

static bool mangle_prefix(const char *name, char *prefix, size_t room)
{
    size_t used = (size_t)snprintf(prefix, room, "_ZN");

    for (const char *part = name; used < room; part += strlen("::")) {
        int length = 0;
        while (isalnum((unsigned char)part[length]) || part[length] == '_')
            length++;
        used += (size_t)snprintf(prefix + used, room - used, "%d%.*s", length, length, part);
        part += length;
        if (strncmp(part, "::", 2) != 0)
            return length && !*part && used < room;
    }
    return false;
}

/* Of the several forms of a constructor or destructor, the one for a base class always exists. */
static void note_member(void *context, const struct symbol *symbol)
{
    struct search *search = context;
    const char *member = symbol->name + strlen(search->prefix);

    if ((strncmp(member, "C2", 2) == 0 || strncmp(member, "D2", 2) == 0) && !strchr(member, '.') &&
        search->count < MAX_CLASS_HOMES)
        search->addresses[search->count++] = symbol->address;
}

size_t class_homes(struct debug_info *info, const char *name, struct unit *homes[MAX_CLASS_HOMES])
{
    struct search search = {0};
    size_t count = 0;

    if (mangle_prefix(name, search.prefix, sizeof search.prefix))
        symbol_table_each_with_prefix(image_symbols(info->image), search.prefix, note_member,
                                      &search);
    for (size_t i = 0; i < search.count; i++)
        count += (homes[count] = debug_info_unit(info->image, search.addresses[i])) != NULL;
    return count;
}
