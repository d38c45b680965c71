#include "lib/frames/linking.h"

#include "lib/base/text.h"
#include "lib/elf/symbol_table.h"

/* The system's libraries are seldom at hand for a stored report, and do not stand in for a
 * program's functions. The vDSO has no path. */
static bool is_of_system(const char *path)
{
    return *path != '/' || text_starts_with(path, "/lib") || text_starts_with(path, "/usr/lib");
}

struct image *only_exporter(const struct linked_images *images, const char *symbol)
{
    struct image *exporter = NULL;

    for (size_t i = 0; i < images->count; i++) {
        const char *path;
        struct image *image = images->open(images->context, i, &path);
        if (image && !image->binary && !is_of_system(path))
            image_debug_file(image);
        bool has_files = image && (image->binary || image->debug);
        if (!has_files && !is_of_system(path))
            return NULL;
        if (!has_files || image == exporter ||
            !symbol_is_exported(image->binary, image->debug, symbol))
            continue;
        if (exporter)
            return NULL;
        exporter = image;
    }
    return exporter;
}

bool function_stays_in_libc(const char *symbol)
{
    static const char *const names[] = {
        "malloc",
        "calloc",
        "realloc",
        "free",
        "_Znwm",
        "_Znam",
        "_Znwj",
        "_Znaj",
        "_ZdlPv",
        "_ZdaPv",
        "_ZdlPvm",
        "_ZdaPvm",
        "_ZdlPvj",
        "_ZdaPvj",
        "memcpy",
        "memmove",
        "memset",
        "memcmp",
        "memchr",
        "strlen",
        "strcmp",
        "strncmp",
        "strcasecmp",
        "strchr",
        "strrchr",
        "strstr",
        "strcpy",
        "strncpy",
        "strcat",
        "strdup",
        "strtol",
        "strtoul",
        "strtod",
        "printf",
        "fprintf",
        "snprintf",
        "vfprintf",
        "__printf_chk",
        "__fprintf_chk",
        "__snprintf_chk",
        "__memcpy_chk",
        "puts",
        "fputs",
        "putchar",
        "putc",
        "fputc",
        "fwrite",
        "fflush",
        "fclose",
        "perror",
        "read",
        "write",
        "close",
        "munmap",
        "pthread_mutex_lock",
        "pthread_mutex_unlock",
        "pthread_cond_signal",
        "pthread_cond_broadcast",
    };

    for (size_t i = 0; i < LENGTH(names); i++)
        if (strcmp(symbol, names[i]) == 0)
            return true;
    return false;
}
