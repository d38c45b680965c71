/* inquest-scan PATH...: finds and parses the files for `inquest symbols`, as scan.h describes. */
#include "cmd/batch/elf_walk.h"
#include "cmd/symbols/inspect.h"
#include "cmd/symbols/scan.h"
#include "lib/base/error.h"
#include "lib/base/path.h"
#include "lib/files/root.h"

#include <libelf.h>
#include <locale.h>

/* Much of a debug file's information is in its dwz file, which often lies in a folder of its own.
 */
static bool announce_supplement(const struct scanned_file *owner, const char *link)
{
    static build_id_string last_announced;
    struct scanned_file scanned = {0};
    char unused[PATH_MAX];
    int length = snprintf(scanned.path, sizeof scanned.path, "%.*s%s",
                          *link == '/' ? 0 : folder_length(owner->path), owner->path, link);
    AUTO_CLOSE int fd = length < PATH_MAX ? root_open(&HOST_ROOT, scanned.path) : -1;

    if (fd < 0 || strcmp(last_announced, owner->file.supplement) == 0 ||
        !build_file_inspect(fd, &scanned.file, unused, &scanned.error) ||
        strcmp(scanned.file.id, owner->file.supplement) != 0)
        return true;
    memcpy(last_announced, scanned.file.id, sizeof last_announced);
    return scan_announce(STDOUT_FILENO, &scanned, fd);
}

static bool visit(void *context, const struct found_elf *found)
{
    struct scanned_file scanned = {0};
    char link[PATH_MAX];
    bool is_of_use = build_file_inspect(found->fd, &scanned.file, link, &scanned.error);

    (void)context;
    snprintf(scanned.path, sizeof scanned.path, "%s", found->path);
    return (!*scanned.file.supplement || announce_supplement(&scanned, link)) &&
           scan_announce(STDOUT_FILENO, &scanned, is_of_use ? found->fd : -1);
}

static void fail(void *context, const char *path, const char *reason)
{
    struct scanned_file scanned = {0};

    (void)context;
    snprintf(scanned.path, sizeof scanned.path, "%s", path);
    error_set(&scanned.error, INQUEST_ERROR_SYSTEM, "was not read: %s", reason);
    scan_announce(STDOUT_FILENO, &scanned, -1);
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "C.UTF-8");
    elf_version(EV_CURRENT);
    for (int i = 1; i < argc; i++)
        if (!elf_walk(&(struct elf_walk){NULL, visit, fail}, argv[i]))
            return EXIT_FAILURE;
    return EXIT_SUCCESS;
}
