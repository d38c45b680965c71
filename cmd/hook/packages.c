#include "cmd/hook/packages.h"

#include "lib/base/array.h"
#include "lib/elf/elf_file.h"

#include <ctype.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#define DATABASE "/var/lib/dpkg"

struct wanted {
    json_object *module;
    char line[PATH_MAX]; /* the end of its line in a list of files */
};

typedef ARRAY(struct wanted) wish_list;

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
    struct stat status;
    char *text = fd >= 0 && fstat(fd, &status) == 0 ? malloc((size_t)status.st_size + 1) : NULL;
    ssize_t size = text ? read(fd, text, (size_t)status.st_size) : 0;

    if (text)
        text[size > 0 ? size : 0] = '\0';
    return text;
}

static bool is_wanted(const struct root *root, json_object *module)
{
    const char *path = json_get_text_or(module, "path", ""),
               *build_id = json_get_text(module, "build_id");

    /* Reading every list is slow, so places where no package puts its files are spared it. */
    if (!build_id || json_get(module, "package") ||
        strcmp(json_get_text_or(module, "status", ""), "not-needed") == 0 ||
        fnmatch("/@(usr|lib*|bin|sbin|opt)/!(local/*)", path, FNM_EXTMATCH) != 0)
        return false;
    AUTO_CLOSE int fd = root_open(root, path);
    return fd >= 0 && file_has_build_id(fd, build_id);
}

/* With a merged /usr, a package may list /bin/sleep for /usr/bin/sleep. */
static bool lists(const char *list, const char *line)
{
    for (const char *at = list; (at = strstr(at, line)); at++)
        if (at == list || at[-1] == '\n' || (at - list > 4 && memcmp(at - 5, "\n/usr", 5) == 0))
            return true;
    return false;
}

/* As libc6 is after libc.so.6, and nginx-core after nginx. */
static bool is_named_after(const char *package, const char *path)
{
    size_t length = 0;

    for (const char *name = basename(path); isalpha((unsigned char)name[length]); length++)
        if (tolower((unsigned char)name[length]) != package[length])
            return false;
    return !isalpha((unsigned char)package[length]);
}

static bool is_likely_owner(const char *package, const wish_list *wishes)
{
    ARRAY_FOR_EACH (wanted, wishes)
        if (is_named_after(package, wanted->line))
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
                          wish_list *wishes)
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
    ARRAY_FOR_EACH (wanted, wishes)
        if (!json_get(wanted->module, "package") && lists(list, wanted->line))
            count += json_set(wanted->module, "package",
                              build_package(paragraph, name, architecture)) != NULL;
    return count;
}

/* Reading all the lists takes longer than an analysis, so the likely ones come first. */
static void find_owners(const struct root *root, wish_list *wishes)
{
    size_t left = wishes->count;
    AUTO_FREE char *status = left ? read_text(root, DATABASE "/status") : NULL;

    for (int likely = 1; status && likely >= 0; likely--)
        for (const char *at = status; left && at; at = strstr(at + 1, "\nPackage: ")) {
            AUTO_FREE char *name = field_of(at, "Package: ");
            if (!name)
                break;
            if (is_likely_owner(name, wishes) == likely)
                left -= try_package(root, at, name, wishes);
        }
}

void packages_add(json_object *report, const struct root *root)
{
    json_object *modules = json_get(report, "modules");
    wish_list wishes = {0};

    JSON_FOR_EACH (module, modules)
        if (is_wanted(root, module) && ARRAY_PUSH(&wishes, (struct wanted){module})) {
            const char *path = json_get_text(module, "path");
            snprintf(wishes.items[wishes.count - 1].line, PATH_MAX, "%s\n",
                     strncmp(path, "/usr/", 5) == 0 ? path + 4 : path);
        }
    find_owners(root, &wishes);
    free(wishes.items);
}
