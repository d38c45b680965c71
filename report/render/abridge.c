#include "report/render/abridge.h"

#include "report/clip.h"
#include "report/name_scanner.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

static const char GAP[] = "...";
enum { GAP_LENGTH = sizeof GAP - 1 };

/* Some brackets hold the name itself: C++'s "(anonymous namespace)" and "<lambda()>", Go's
 * "main.(*Cart).Total", and Rust's "<Type as Trait>::method". */
static bool opens_list(const char *name, const char *at, const char *brackets)
{
    return at > name && strchr(brackets, *at) && at[-1] != '.' &&
           !name_has_at(at, "(anonymous namespace)") && !name_has_at(at, "<lambda");
}

/* Returns the length of the result. */
static size_t empty_lists(const char *name, const char *brackets, char out[MAX_ABRIDGED_NAME])
{
    const size_t most = MAX_ABRIDGED_NAME - 2 * sizeof GAP;
    size_t length = 0;
    const char *at = name;

    while (*at && length < most) {
        size_t kept = name_operator_length(name, at);
        bool is_trait = *name == '<' && strchr(brackets, '<') && name_has_at(at, " as ");
        const char *end =
            !kept && (is_trait || opens_list(name, at, brackets)) ? name_list_end(name, at) : NULL;
        if (!kept)
            kept = is_trait ? strlen(" as ") : 1;
        while (kept-- && length < most)
            out[length++] = *at++;
        if (end && end - at > GAP_LENGTH) {
            length += (size_t)sprintf(out + length, "%s", GAP);
            at = end;
        }
    }
    out[length] = *at;
    if (!*at)
        return length;
    length = clipped_length(out, length);
    return length + (size_t)sprintf(out + length, "%s", GAP);
}

const char *abridge_name(const char *name, size_t room, char buffer[MAX_ABRIDGED_NAME])
{
    if (strlen(name) <= room)
        return name;
    if (empty_lists(name, "(", buffer) > MIN(room, MAX_ABRIDGED_NAME / 2))
        empty_lists(name, "(<", buffer);
    return buffer;
}

const char *abridge_path(const char *path, size_t room)
{
    const char *end = path + strlen(path), *tail = path;

    if ((size_t)(end - path) <= room)
        return path;
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        tail = slash;
        if (GAP_LENGTH + (size_t)(end - tail) <= room)
            break;
    }
    return tail - path > GAP_LENGTH ? tail : path;
}
