#include "cmd/hook/packages.h"

#include "cmd/hook/system_file.h"
#include "lib/base/array.h"
#include "lib/base/text.h"
#include "lib/elf/elf_file.h"

#include <ctype.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <string.h>

#define DATABASE "/var/lib/dpkg"

struct unowned_module {
    json_object *module;
    char line[PATH_MAX]; /* the end of its line in a list of files */
};

typedef ARRAY(struct unowned_module) module_list;

bool file_has_build_id(int fd, const char *build_id)
{
    int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    struct elf_file *file = copy < 0 ? NULL : elf_file_open(copy);
    bool has = file && file->identity.build_id && strcmp(file->identity.build_id, build_id) == 0;

    elf_file_destroy(file);
    return has;
}

static char *read_text(const struct root *root, const char *path)
{
    AUTO_CLOSE int fd = root_open(root, path);

    return system_file_read_regular(fd, SSIZE_MAX, NULL);
}

static bool needs_package(const struct root *root, json_object *module)
{
    const char *path = json_get_text_or(module, "path", ""),
               *build_id = json_get_text(module, "build_id");

    /* Reading every list is slow, so skip the folders where no package puts files. */
    if (!build_id || json_get(module, "package") ||
        strcmp(json_get_text_or(module, "status", ""), "not-needed") == 0 ||
        fnmatch("/@(usr|lib*|bin|sbin|opt)/!(local/*)", path, FNM_EXTMATCH) != 0)
        return false;
    AUTO_CLOSE int fd = root_open(root, path);
    return fd >= 0 && file_has_build_id(fd, build_id);
}

/* With a merged /usr, a package may list /bin/sleep for /usr/bin/sleep. */
static bool list_has_line(const char *list, const char *line)
{
    for (const char *at = list; (at = strstr(at, line)); at++)
        if (at == list || at[-1] == '\n' || (at - list > 4 && memcmp(at - 5, "\n/usr", 5) == 0))
            return true;
    return false;
}

/* Do the package and the file start with the same word, as libc6 and libc.so.6 do? */
static bool is_named_after(const char *package, const char *path)
{
    size_t length = 0;

    for (const char *name = basename(path); isalpha((unsigned char)name[length]); length++)
        if (tolower((unsigned char)name[length]) != package[length])
            return false;
    return !isalpha((unsigned char)package[length]);
}

static bool is_likely_owner(const char *package, const module_list *unowned)
{
    ARRAY_FOR_EACH (entry, unowned)
        if (is_named_after(package, entry->line))
            return true;
    return false;
}

static char *field_of(const char *paragraph, const char *label)
{
    const char *end = strstr(paragraph, "\n\n"), *at = strstr(paragraph, label);

    if (!at || (end && at > end))
        return NULL;
    at += strlen(label);
    return strndup(at, strcspn(at, "\n"));
}

static json_object *build_package(const char *paragraph, const char *name, const char *architecture)
{
    AUTO_FREE char *version = field_of(paragraph, "\nVersion: ");
    json_object *package = version ? json_object_new_object() : NULL;

    if (package) {
        json_set_text(package, "type", "deb");
        json_set_text(package, "name", name);
        json_set_text(package, "version", version);
        json_set_text(package, "architecture", architecture);
    }
    return package;
}

/* Gives the package to the modules that it lists, and returns how many those are. */
static size_t try_package(const struct root *root, const char *paragraph, const char *name,
                          module_list *unowned)
{
    AUTO_FREE char *architecture = field_of(paragraph, "\nArchitecture: ");
    char path[PATH_MAX];
    size_t count = 0;

    if (!architecture)
        return 0;
    snprintf(path, sizeof path, DATABASE "/info/%s:%s.list", name, architecture);
    AUTO_FREE char *list = read_text(root, path);
    snprintf(path, sizeof path, DATABASE "/info/%s.list", name);
    if (!list && !(list = read_text(root, path)))
        return 0;
    ARRAY_FOR_EACH (entry, unowned)
        if (!json_get(entry->module, "package") && list_has_line(list, entry->line))
            count += json_set(entry->module, "package",
                              build_package(paragraph, name, architecture)) != NULL;
    return count;
}

/* Reading all the lists takes longer than an analysis, so the likely ones come first. */
static void find_owners(const struct root *root, module_list *unowned)
{
    size_t left = unowned->count;
    AUTO_FREE char *status = left ? read_text(root, DATABASE "/status") : NULL;

    for (int likely = 1; status && likely >= 0; likely--)
        for (const char *at = status; left && at; at = strstr(at + 1, "\nPackage: ")) {
            AUTO_FREE char *name = field_of(at, "Package: ");
            if (!name)
                break;
            if (is_likely_owner(name, unowned) == likely)
                left -= try_package(root, at, name, unowned);
        }
}

void packages_add(json_object *report, const struct root *root)
{
    json_object *modules = json_get(report, "modules");
    module_list unowned = {0};

    JSON_FOR_EACH (module, modules)
        if (needs_package(root, module) && ARRAY_PUSH(&unowned, (struct unowned_module){module})) {
            const char *path = json_get_text(module, "path");
            snprintf(unowned.items[unowned.count - 1].line, PATH_MAX, "%s\n",
                     text_starts_with(path, "/usr/") ? path + 4 : path);
        }
    find_owners(root, &unowned);
    free(unowned.items);
}
