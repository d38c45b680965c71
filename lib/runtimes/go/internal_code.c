#include "lib/runtimes/go/internal_code.h"

#include "lib/base/known_code.h"
#include "lib/base/text.h"
#include "lib/elf/go_table.h"

/* The folders at the top of the standard library. */
static const char *const standard_folders[] = {
    "archive",  "bufio",   "bytes",   "cmp",      "compress", "container", "context", "crypto",
    "database", "debug",   "embed",   "encoding", "errors",   "expvar",    "flag",    "fmt",
    "go",       "hash",    "html",    "image",    "index",    "internal",  "io",      "iter",
    "log",      "maps",    "math",    "mime",     "net",      "os",        "path",    "plugin",
    "reflect",  "regexp",  "runtime", "slices",   "sort",     "strconv",   "strings", "sync",
    "syscall",  "testing", "text",    "time",     "unicode",  "unique",    "vendor",  "weak",
};

/* The standard library lay around the runtime. With -trimpath that folder's path is empty. */
static const char *source_root(struct image *image)
{
    enum { SEARCHED_FILES = 1024 };
    struct bytes files = image_go_tables(image)->files;

    for (size_t i = 0; i < SEARCHED_FILES && bytes_left(&files) && !image->go_source_root; i++) {
        const char *file = bytes_string(&files), *rest = strstr(file, "runtime/proc.go");
        if (rest)
            image->go_source_root = arena_format(&image->arena, "%.*s", (int)(rest - file), file);
    }
    return image->go_source_root;
}

static bool is_standard_file(struct image *image, const char *file)
{
    const char *root = file ? source_root(image) : NULL;

    if (!root || !text_starts_with(file, root))
        return false;
    file += strlen(root);
    size_t length = strcspn(file, "/");
    for (size_t i = 0; i < LENGTH(standard_folders); i++)
        if (strncmp(file, standard_folders[i], length) == 0 && !standard_folders[i][length])
            return true;
    return false;
}

bool go_location_is_internal(const struct code_place *place,
                             const struct inquest_location *location, size_t depth)
{
    /* What cgo puts between Go and C. The names hold hashes that change with every edit. */
    static const char *const glue[] = {"_cgo_*",     "_cgoexp_*",   "x_cgo_*",  "crosscall*",
                                       "*._Cfunc_*", "*._C2func_*", "*._cgo_*", NULL};

    if (!image_go_tables(place->image)->version)
        return false;
    const struct naming *naming = image_symbolize(place->image, place->address);
    return (naming && depth < GO_MAX_LOCATIONS && naming->wrappers >> depth & 1) ||
           is_standard_file(place->image, location->file) ||
           (location->function && text_matches_any(location->function, glue)) ||
           library_of_code(NULL, location->file, location->function) == LIBRARY_GO;
}
