#include "cmd/collector/names/stored_files.h"

#include "lib/base/clock.h"

#include <fcntl.h>
#include <sys/stat.h>

struct stored_name stored_name(enum file_origin origin, const char *id, unsigned contents)
{
    struct stored_name name;

    snprintf(name.text, sizeof name.text, "%s%s.%s%s%s%s",
             origin == FILE_FOUND ? FOUND_FOLDER "/" : "", id, contents & HAS_CODE ? "c" : "",
             contents & HAS_SYMBOLS ? "s" : "", contents & HAS_DWARF ? "d" : "",
             contents & HAS_WHOLE_DWARF ? "w" : "");
    return name;
}

struct stored_name stored_supplement_name(const char *id)
{
    struct stored_name name;

    snprintf(name.text, sizeof name.text, "%s" SUPPLEMENT_SUFFIX, id);
    return name;
}

bool stored_name_exists(int folder, const char *name)
{
    struct stat entry, file;

    if (fstatat(folder, name, &entry, AT_SYMLINK_NOFOLLOW) != 0)
        return false;
    return S_ISREG(entry.st_mode) ||
           (fstatat(folder, name, &file, 0) == 0 && S_ISREG(file.st_mode) &&
            nanoseconds(file.st_ctim) == nanoseconds(entry.st_mtim));
}

/* Sets `name` if there is a file with just these contents. */
static bool find(int folder, enum file_origin origins, const char *id, unsigned contents,
                 struct stored_name *name)
{
    if (contents & HAS_WHOLE_DWARF && !(contents & HAS_DWARF))
        return false;
    for (enum file_origin origin = FILE_KEPT; origin <= FILE_FOUND; origin++) {
        *name = stored_name(origin, id, contents);
        if (origins & origin && stored_name_exists(folder, name->text))
            return true;
    }
    return false;
}

unsigned stored_contents(int folder, enum file_origin origins, const char *id)
{
    struct stored_name name;
    unsigned all = 0;

    for (unsigned contents = ALL_CONTENTS; contents; contents--)
        if (contents & ~all && find(folder, origins, id, contents, &name))
            all |= contents;
    return all;
}

bool stored_lacks_supplement(int folder, const char *id, build_id_string supplement)
{
    ssize_t length =
        readlinkat(folder, stored_supplement_name(id).text, supplement, MAX_BUILD_ID_LENGTH);

    supplement[length < 0 ? 0 : length] = '\0';
    return is_build_id(supplement) &&
           (stored_contents(folder, ANY_FILE, id) & (HAS_DWARF | HAS_WHOLE_DWARF)) == HAS_DWARF &&
           !(stored_contents(folder, ANY_FILE, supplement) & HAS_DWARF);
}

int stored_open(int folder, enum inquest_artifact artifact, const char *id)
{
    bool wants_code = artifact == INQUEST_ARTIFACT_EXECUTABLE;
    struct stored_name name;

    /* A higher value of `contents` means a file with more names. */
    for (unsigned i = 0; is_build_id(id) && i < ALL_CONTENTS; i++) {
        unsigned contents = wants_code ? i + 1 : ALL_CONTENTS - i;
        if (contents & (wants_code ? HAS_CODE : ~HAS_CODE) &&
            find(folder, ANY_FILE, id, contents, &name))
            return openat(folder, name.text, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    }
    return -1;
}
