#include "cmd/hook/packages.h"

#include "lib/base/array.h"
#include "lib/elf/elf_file.h"
#include "lib/files/root.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#define DATABASE "/var/lib/dpkg"

struct wanted {
    json_object *module;
    char line[PATH_MAX];      /* the end of its line in a list of files */
    char owner[NAME_MAX + 1]; /* NAME or NAME:ARCHITECTURE; empty until it is found */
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

/* Reading all the lists takes longer than an analysis, so the likely ones come first. */
static void find_owners(const struct root *root, wish_list *wishes)
{
    char path[PATH_MAX];
    size_t left = wishes->count;

    snprintf(path, sizeof path, "%s" DATABASE "/info", root->path);
    DIR *folder = left ? opendir(path) : NULL;
    for (int likely = 1; folder && likely >= 0; likely--, rewinddir(folder))
        for (const struct dirent *entry; left && (entry = readdir(folder));) {
            const char *suffix = strrchr(entry->d_name, '.');
            if (!suffix || strcmp(suffix, ".list") != 0 ||
                is_likely_owner(entry->d_name, wishes) != likely)
                continue;
            snprintf(path, sizeof path, DATABASE "/info/%s", entry->d_name);
            AUTO_FREE char *list = read_text(root, path);
            ARRAY_FOR_EACH (wanted, wishes)
                if (list && !*wanted->owner && lists(list, wanted->line)) {
                    memcpy(wanted->owner, entry->d_name, (size_t)(suffix - entry->d_name));
                    left--;
                }
        }
    if (folder)
        closedir(folder);
}

static char *field_of(const char *paragraph, const char *label)
{
    const char *end = strstr(paragraph, "\n\n"), *at = strstr(paragraph, label);

    if (!at || (end && at > end))
        return NULL;
    at += strlen(label);
    return strndup(at, strcspn(at, "\n"));
}

static json_object *build_package(const char *status, char *owner)
{
    const char *name = strsep(&owner, ":");
    char heading[NAME_MAX + 16];

    snprintf(heading, sizeof heading, "Package: %s\n", name);
    for (const char *at = status; (at = strstr(at, heading)); at++) {
        AUTO_FREE char *version = field_of(at, "\nVersion: ");
        AUTO_FREE char *architecture = field_of(at, "\nArchitecture: ");
        if ((at > status && at[-1] != '\n') || !version || !architecture ||
            (owner && strcmp(owner, architecture) != 0))
            continue;
        json_object *package = json_object_new_object();
        json_set_text(package, "type", "deb");
        json_set_text(package, "name", name);
        json_set_text(package, "version", version);
        json_set_text(package, "architecture", architecture);
        return package;
    }
    return NULL;
}

void packages_add(json_object *report, const char *sysroot)
{
    CLEANUP(root_deinit) struct root root = HOST_ROOT;
    json_object *modules = json_get(report, "modules");
    struct inquest_error ignored;
    wish_list wishes = {0};

    if (sysroot && !root_init(&root, sysroot, "sysroot", &ignored))
        return;
    JSON_FOR_EACH (module, modules)
        if (is_wanted(&root, module) && ARRAY_PUSH(&wishes, (struct wanted){module})) {
            const char *path = json_get_text(module, "path");
            snprintf(wishes.items[wishes.count - 1].line, PATH_MAX, "%s\n",
                     strncmp(path, "/usr/", 5) == 0 ? path + 4 : path);
        }
    find_owners(&root, &wishes);

    AUTO_FREE char *status = wishes.count ? read_text(&root, DATABASE "/status") : NULL;
    ARRAY_FOR_EACH (wanted, &wishes)
        if (status && *wanted->owner)
            json_set(wanted->module, "package", build_package(status, wanted->owner));
    free(wishes.items);
}
