/* Finds Go in a process, and tells the program's own code from the runtime's and the library's. */
#include "lib/runtimes/go/go.h"

#include "lib/base/known_code.h"
#include "lib/base/libc_names.h"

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
static void find_source_root(struct go *go)
{
    enum { SEARCHED_FILES = 1024 };
    struct bytes files = go->tables->files;

    for (size_t i = 0; i < SEARCHED_FILES && bytes_left(&files) && !go->source_root; i++) {
        const char *file = bytes_string(&files), *rest = strstr(file, "runtime/proc.go");
        if (rest) {
            go->source_root = file;
            go->source_root_length = (size_t)(rest - file);
        }
    }
}

static bool is_standard_file(const struct go *go, const char *file)
{
    if (!file || !go->source_root || strncmp(file, go->source_root, go->source_root_length) != 0)
        return false;
    file += go->source_root_length;
    size_t length = strcspn(file, "/");
    for (size_t i = 0; i < LENGTH(standard_folders); i++)
        if (strncmp(file, standard_folders[i], length) == 0 && !standard_folders[i][length])
            return true;
    return false;
}

static bool is_internal(struct runtime *runtime, const struct inquest_frame *frame,
                        const struct inquest_location *location, size_t depth)
{
    /* What cgo puts between Go and C. The names hold hashes that change with every edit. */
    static const char *const glue[] = {"_cgo_*",     "_cgoexp_*",   "x_cgo_*",  "crosscall*",
                                       "*._Cfunc_*", "*._C2func_*", "*._cgo_*", NULL};
    const struct go *go = (struct go *)runtime;
    struct module *module = module_map_find(runtime->unwinder->map, frame->lookup_address);

    if (frame->not_code || !module || !module->image || !image_go_tables(module->image)->version)
        return false;
    if (!go->tables->format && !location->function)
        return true;
    const struct naming *naming =
        image_symbolize(module->image, frame->lookup_address - module->bias);
    return (naming && depth < GO_MAX_LOCATIONS && naming->wrappers >> depth & 1) ||
           is_standard_file(go, location->file) ||
           (location->function && text_matches_any(location->function, glue)) ||
           library_of_code(NULL, location->file, location->function) == LIBRARY_GO;
}

static void release(void *object)
{
    struct go *go = object;

    table_deinit(&go->sites);
    free(go->bound.items);
    free(go->goroutines.items);
}

/* Go makes its system calls itself, so some thread is always in its code: its monitor, if no other.
 * The report needs the files of those modules anyway. */
static struct module *find_module(struct unwinder *unwinder)
{
    const struct arch *arch = unwinder->arch;
    const struct notes *notes = &unwinder->map->snapshot->notes;
    struct module *previous = NULL;

    for (size_t i = 0; i < notes->thread_count; i++) {
        uint64_t pc = bytes_decode(notes->threads[i].general +
                                       (size_t)arch->thread_map.pc_slot * arch_word_size(arch),
                                   arch_word_size(arch), unwinder->space->format);
        struct module *module = module_map_find(unwinder->map, pc);
        if (!module || module == previous)
            continue;
        previous = module;
        struct image *image = module->is_vdso || path_is_libc(module->info.path)
                                  ? NULL
                                  : module_image(unwinder->map, module);
        if (image && image_go_tables(image)->version)
            return module;
    }
    return NULL;
}

struct runtime *go_find(struct unwinder *unwinder)
{
    struct module *module = find_module(unwinder);
    struct go *go = module ? ARENA_NEW(&unwinder->arena, struct go) : NULL;

    if (!go || !arena_defer(&unwinder->arena, release, go))
        return NULL;
    *go = (struct go){{.unwinder = unwinder,
                       .step = go_step,
                       .is_internal = is_internal,
                       .find_first_fault = go_find_first_fault,
                       .explain = go_explain,
                       .goroutine = go_goroutine},
                      module,
                      image_go_tables(module->image),
                      arch_word_size(unwinder->arch)};
    find_source_root(go);
    if (!go->tables->format && image_debug_file(module->image))
        warnings_add(
            &unwinder->map->snapshot->warnings, "goroutines-unread",
            "the tables of this Go 1.%u program cannot be read, so its goroutines and last "
            "words are not shown",
            go->tables->version);
    else if (!go->tables->format)
        runtime_warn_unread(&go->runtime, "the tables of this Go 1.%u program cannot be read",
                            go->tables->version);
    return &go->runtime;
}
