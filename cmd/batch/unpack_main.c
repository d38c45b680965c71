/* Writes to its standard output, which is a temporary file:
 *   inquest-unpack binaries ARCHIVE...   their binaries, as a binary store
 *   inquest-unpack crash ZIP             the crash in it */
#include "cmd/analyze/binary_store.h"
#include "cmd/batch/elf_walk.h"
#include "cmd/batch/zipped_crash.h"
#include "cmd/common/file_kind.h"
#include "cmd/common/messages.h"

#include <locale.h>
#include <string.h>

struct unpacking {
    struct binary_store store;
    bool has_found, has_failed; /* in the current archive */
};

static bool on_file(void *context, const struct found_elf *file)
{
    struct unpacking *self = context;
    struct inquest_error error;

    self->has_found = true;
    if (binary_store_add(&self->store, 0, file->path, file->fd, file->modified, &error))
        return true;
    complain("--search %s: %s", file->path, error.message);
    return false;
}

static void on_failure(void *context, const char *path, const char *reason)
{
    ((struct unpacking *)context)->has_failed = true;
    complain("--search %s: %s", path, reason);
}

/* What is left of a damaged archive is still of use. */
static bool unpack(struct unpacking *self, const char *path)
{
    self->has_found = self->has_failed = false;
    if (!elf_walk(&(struct elf_walk){self, on_file, on_failure}, path))
        return false;
    if (self->has_found || self->has_failed)
        return self->has_found;
    if (file_kind_of(path) != KIND_BINARY) {
        complain("--search %s: it is not a folder, an archive, a package or a binary", path);
        return false;
    }
    complain("warning: --search %s holds no binary or debug file", path);
    return true;
}

int main(int argc, char **argv)
{
    struct unpacking self = {{.has_file = true, .fd = STDOUT_FILENO}};
    bool ok = true;

    /* libarchive gives names in the locale's encoding. */
    setlocale(LC_CTYPE, "C.UTF-8");
    if (argc == 3 && strcmp(argv[1], "crash") == 0)
        return zipped_crash_write(argv[2], STDOUT_FILENO) ? EXIT_SUCCESS : EXIT_FAILURE;
    for (int i = 2; ok && i < argc; i++)
        ok = unpack(&self, argv[i]);
    binary_store_deinit(&self.store);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
