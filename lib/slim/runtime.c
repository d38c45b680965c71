#include "lib/slim/runtime.h"

#include "lib/elf/symbol_table.h"

bool module_is_loader(const struct module_map *map, const struct module *module)
{
    uint64_t loader = map->snapshot->notes.auxv[AT_BASE];
    return loader && loader >= module->info.start && loader < module->info.end;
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
        symbol_table_each_named(image_symbols(image), name, take_address, &address);
    return address ? module->bias + address : 0;
}
