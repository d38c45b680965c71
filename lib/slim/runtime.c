#include "lib/slim/runtime.h"

bool module_is_loader(const struct module_map *map, const struct module *module)
{
    uint64_t loader = map->snapshot->notes.auxv[AT_BASE];
    return loader && loader >= module->info.start && loader < module->info.end;
}
