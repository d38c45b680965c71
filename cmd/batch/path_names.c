#include "cmd/batch/path_names.h"

#include "lib/base/cleanup.h"
#include "lib/base/text.h"

#include <fnmatch.h>
#include <regex.h>
#include <string.h>

#define COMPRESSED "\\.(gz|zst|zstd|xz|bz2|lz4|lz|lzma|lzo|Z)"
#define ARCHIVED "\\.(tar|tgz|txz|tbz2?|tzst|zip|7z|rar|cpio)"
/* Split, encrypted, half copied, or in a compression that has no magic number. */
#define ALTERED "(\\.(gpg|enc|br|b64|part|partial|tmp)|[._-](part[._-]?)?([0-9]{2,}|a[a-z]))"
#define PACKED "(" COMPRESSED ")*" ALTERED "?$"

enum {
    NO_TEXT = 1 << FORMAT_EMPTY | 1 << FORMAT_UNKNOWN,
    NO_PROGRAM = NO_TEXT | 1 << FORMAT_TEXT,
    ANYTHING = NO_PROGRAM | 1 << FORMAT_PROGRAM,
    TINY = 1 << 30, /* besides its kind */
};

static const char A_CORE[] = "a core", AN_ARCHIVE[] = "an archive",
                  COMPRESSED_FILE[] = "a compressed file";

static const struct name_rule {
    const char *pattern;
    const char *what;         /* NULL for an exception to the patterns that follow it */
    unsigned contradicted_by; /* a bit for each kind of format */
} name_rules[] = {
    /* Java packages, and variants of a project's own files. */
    {"^((org|com|net|io|edu)\\..*|README|Makefile|Dockerfile|Containerfile|Kconfig)\\.core$", NULL,
     1 << FORMAT_TEXT},
    {"(^(vg)?core\\.[0-9]{2,}|.\\.core(dump)?)" PACKED, A_CORE, ANYTHING},
    {"^core(dump)?(([.-].*)?[.-][0-9]{2,})?" PACKED, A_CORE, NO_PROGRAM},
    /* core.5 is a manual page, and other systems' crash logs are text. */
    {"(^core\\.[0-9]|\\.crash|\\.dmp)" PACKED, A_CORE, NO_TEXT},
    {ARCHIVED PACKED, AN_ARCHIVE, NO_PROGRAM},
    /* Text can be named for a kind of package, as README.deb is. */
    {"\\.([ud]?deb|rpm|iso|cab|xar|lzh)" PACKED, AN_ARCHIVE, NO_TEXT | TINY},
    {"\\.z[0-9]{2}$", AN_ARCHIVE, NO_TEXT},
    /* A log that was rotated while it was empty. */
    {"(log|\\.[0-9]{1,2}|-[0-9]{8})" COMPRESSED "$", NULL, 1 << FORMAT_EMPTY},
    {COMPRESSED ALTERED "?$", COMPRESSED_FILE, NO_TEXT},
};

static bool name_matches_rule(const struct name_rule *rule, const char *path)
{
    static regex_t compiled[LENGTH(name_rules)];
    static bool is_compiled[LENGTH(name_rules)];
    const char *name = basename(path);
    size_t index = (size_t)(rule - name_rules);

    /* macOS keeps a file's attributes under its name, after this prefix. */
    if (text_starts_with(name, "._"))
        return false;
    if (!is_compiled[index])
        is_compiled[index] = !regcomp(&compiled[index], rule->pattern, REG_EXTENDED | REG_NOSUB);
    return !is_compiled[index] || regexec(&compiled[index], name, 0, NULL, 0) == 0;
}

const char *name_contradicted_by(const char *path, const struct content *content)
{
    unsigned kinds = 1u << content->format.kind | (content->is_tiny ? TINY : 0);

    for (const struct name_rule *rule = name_rules; rule < name_rules + LENGTH(name_rules); rule++)
        if (rule->contradicted_by & kinds &&
            !(rule->what == AN_ARCHIVE && content->is_empty_archive) &&
            !(rule->what == COMPRESSED_FILE && content->is_compressed) &&
            name_matches_rule(rule, path))
            return rule->what;
    return NULL;
}

bool name_is_like_core(const char *path)
{
    for (const struct name_rule *rule = name_rules; rule < name_rules + LENGTH(name_rules); rule++)
        if (rule->what == A_CORE && name_matches_rule(rule, path))
            return true;
    return false;
}

static bool end_matches(const char *glob, const char *path)
{
    for (const char *start = path;; start++) {
        if (fnmatch(glob, start, FNM_PATHNAME) == 0)
            return true;
        if (!(start = strpbrk(start, "/:")))
            return false;
    }
}

bool name_matches_glob(const char *glob, const char *path, size_t members_from)
{
    AUTO_FREE char *copy = strdup(path);

    for (char *slash; copy; *slash = '\0') {
        if (end_matches(glob, copy))
            return true;
        if (!(slash = strrchr(copy, '/')) || (size_t)(slash - copy) < members_from)
            break;
    }
    return false;
}
