#include "lib/modules/module_names.h"

#include "lib/base/cleanup.h"
#include "lib/base/text.h"
#include "lib/modules/discovery.h"
#include "lib/process/maps.h"

#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

void module_set_mapping(struct module_map *map, struct module *module,
                        const struct file_mapping *file)
{
    char *path = file && *file->path ? arena_string(&map->arena, file->path) : NULL;

    module->mapping = file;
    if (!path)
        return;
    module->info.deleted = path_strip_deleted(path);
    module->info.path = module->mapped_path = path;
}

/* From Linux 6.7, NT_FILE gives a file on overlayfs by its path inside the layer, which lacks the
 * mount point. Returns the length of that part of the loader's path, or 0. The loader's last part
 * may be a link, as libz.so.1 is to libz.so.1.3. */
static int mount_point_length(const struct module *module)
{
    const char *loaded = module->loaded_path, *mapped = module->mapped_path;

    if (!loaded || !mapped || *loaded != '/' || *mapped != '/')
        return 0;
    int inner = folder_length(mapped), length = folder_length(loaded) - inner;
    return length > 0 && strncmp(loaded + length, mapped, (size_t)inner) == 0 &&
                   text_starts_with(basename(mapped), basename(loaded))
               ? length
               : 0;
}

static bool stat_in_sysroot(const struct module_map *map, const char *path, struct stat *status)
{
    AUTO_CLOSE int fd = root_open(&map->finder->sysroot, path);
    return fd >= 0 && fstat(fd, status) == 0;
}

/* As where /usr/lib/libz.so.1 is only a link to /lib/libz.so.1. */
static bool names_lead_to_one_file(const struct module_map *map, const struct module *module)
{
    struct stat mapped, loaded;

    return stat_in_sysroot(map, module->mapped_path, &mapped) &&
           stat_in_sysroot(map, module->loaded_path, &loaded) && mapped.st_dev == loaded.st_dev &&
           mapped.st_ino == loaded.st_ino;
}

/* The kernel's name is preferred, since it is absolute and has no links in it. */
void module_set_loaded_path(struct module_map *map, struct module *module, const char *path)
{
    if (!*path || !(module->loaded_path = arena_string(&map->arena, path)))
        return;
    if (!module->mapped_path ||
        (mount_point_length(module) && !names_lead_to_one_file(map, module)))
        module->info.path = module->loaded_path;
}

const char *module_soname(struct module_map *map, const struct module *module)
{
    struct address_space *space = &map->snapshot->space;
    uint64_t offset = module_dynamic_value(map, module, DT_SONAME);
    uint64_t strings = offset ? module_dynamic_value(map, module, DT_STRTAB) : 0;
    /* Some loaders add the bias in place, and some do not. */
    uint64_t address = strings + offset + (strings < module->info.start ? module->bias : 0);
    char name[NAME_MAX + 1] = "";
    size_t size = strings && address_space_is_at_hand(space, address)
                      ? address_space_read(space, address, name, sizeof name)
                      : 0;

    return memchr(name, '\0', size) && *name ? arena_string(&map->arena, name) : NULL;
}

/* A file that was loaded by a relative path may be on the same overlay as another module. */
static void try_mount_point_of(struct module_map *map, struct module *module,
                               const struct module *other)
{
    char path[PATH_MAX];
    struct stat status;

    if (snprintf(path, sizeof path, "%.*s%s", mount_point_length(other), other->loaded_path,
                 module->mapped_path) < PATH_MAX &&
        !stat_in_sysroot(map, module->mapped_path, &status) && stat_in_sysroot(map, path, &status))
        module_set_loaded_path(map, module, path);
}

void module_map_complete_names(struct module_map *map)
{
    const struct module *on_overlay = NULL;

    ARRAY_FOR_EACH (module, &map->modules)
        if ((*module)->info.path == (*module)->loaded_path && mount_point_length(*module))
            on_overlay = *module;
    ARRAY_FOR_EACH (each, &map->modules) {
        struct module *module = *each;
        const char *soname;
        if (module->original)
            module->info.path = module->original->info.path;
        else if (on_overlay && module->mapped_path &&
                 !(module->loaded_path && *module->loaded_path == '/'))
            try_mount_point_of(map, module, on_overlay);
        else if (strcmp(module->info.path, UNKNOWN_PATH) == 0 &&
                 (soname = module_soname(map, module)))
            module->info.path = soname;
    }
}
