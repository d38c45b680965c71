#include "lib/slim/runtime.h"

#include "lib/elf/symbol_table.h"

bool module_is_loader(const struct module_map *map, const struct module *module)
{
    uint64_t loader = map->snapshot->notes.auxv[AT_BASE];
    return loader && loader >= module->info.start && loader < module->info.end;
}

bool module_is_libc(const struct module *module)
{
    static const char *const prefixes[] = {"libc.so", "libc-", "libpthread", "ld-musl"};

    for (size_t i = 0; i < LENGTH(prefixes); i++)
        if (strncmp(basename(module->info.path), prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

static void take_address(void *address, const struct symbol *symbol)
{
    *(uint64_t *)address = symbol->address;
}

uint64_t module_variable(struct module_map *map, struct module *module, const char *name)
{
    struct image *image = module_image(map, module);
    uint64_t address = 0;

    if (image)
        symbol_table_each_named(image, name, take_address, &address);
    return address ? module->bias + address : 0;
}
