#include "cmd/common/overwrite.h"

#include "cmd/common/messages.h"
#include "cmd/common/output.h"
#include "lib/base/cleanup.h"
#include "lib/base/clock.h"
#include "lib/base/path.h"
#include "lib/base/text.h"

#include <limits.h>
#include <string.h>

enum { MAX_LINKS = 40 };

/* As realpath(), but the file, its folders or a link's target need not exist. */
static char *resolve(const char *path, int *links_left)
{
    char target[PATH_MAX] = "", *resolved = realpath(*path ? path : ".", NULL);
    int length = folder_length(path);

    if (resolved || !*path)
        return resolved;
    AUTO_FREE char *folder = strndup(path, length > 1 ? length - 1 : length);
    AUTO_FREE char *parent =
        folder && strcmp(folder, path) != 0 ? resolve(folder, links_left) : NULL;
    bool is_link = readlink(path, target, sizeof target - 1) > 0 && --*links_left > 0;
    if (!parent || asprintf(&resolved, "%s/%s", *target == '/' && is_link ? "" : parent,
                            is_link ? target : path + length) < 0)
        return NULL;
    if (!is_link)
        return path_simplify(resolved);
    AUTO_FREE char *linked = resolved;
    return resolve(linked, links_left);
}

static char *real_path(const char *path)
{
    return resolve(path, &(int){MAX_LINKS});
}

static bool is_in_folder(const char *path, const char *folder)
{
    AUTO_FREE char *file = real_path(path);
    AUTO_FREE char *parent = real_path(folder);

    return file && parent && text_starts_with(file, parent) &&
           (file[strlen(parent)] == '/' || strcmp(parent, "/") == 0);
}

static bool is_file_at(const struct stat *status, const char *path)
{
    struct stat other;
    return stat(path, &other) == 0 && is_same_regular_file(status, &other);
}

static bool replaces_a_file(const char *path)
{
    return path && !output_standard_stream(path);
}

static bool is_summary(enum file_kind kind)
{
    return kind == KIND_SUMMARY || kind == KIND_SHARD_SUMMARY;
}

/* Among inputs, only an earlier output of the very same kind is safe to replace. */
static bool check_kind(struct planned_output output, bool is_among_inputs)
{
    enum file_kind found = replaces_a_file(output.path) ? file_kind_of(output.path) : KIND_NOTHING;

    if (found == KIND_NOTHING || found == output.kind ||
        (!is_among_inputs &&
         (found == KIND_REPORT_TEXT || found == KIND_SUMMARY_TEXT || found == KIND_LOOKUP ||
          (is_summary(found) && (is_summary(output.kind) || output.kind == KIND_BASELINE)))))
        return true;
    complain("the output would replace %s, which is %s%s; name another file, or remove it first",
             output.path, is_among_inputs ? "among the inputs and is " : "", file_kind_name(found));
    return false;
}

bool output_check_input(struct planned_output output, const char *input)
{
    struct stat status;

    if (!output.path || !input)
        return true;
    if (stat(input, &status) == 0 && S_ISDIR(status.st_mode) && is_in_folder(output.path, input) &&
        !check_kind(output, true))
        return false;
    return output_differs_from_input(output.path, input);
}

/* Whether or not the file exists yet. */
static bool is_same_path(const char *first, const char *second)
{
    struct stat status;

    if (stat(first, &status) == 0)
        return is_file_at(&status, second);
    AUTO_FREE char *one = real_path(first);
    AUTO_FREE char *other = real_path(second);
    return one && other && strcmp(one, other) == 0;
}

bool output_check_command_word(struct planned_output output, const char *word)
{
    const char *equals = *word == '-' ? strchr(word, '=') : NULL;

    if (!replaces_a_file(output.path) || !is_same_path(output.path, equals ? equals + 1 : word))
        return true;
    if (!equals)
        return check_kind(output, true);
    complain("the output %s is also the command's %.*s; name another file", output.path,
             (int)(equals - word), word);
    return false;
}

bool output_is_allowed(struct planned_output output)
{
    return check_kind(output, false);
}

uint64_t output_version(const char *path)
{
    struct stat status;

    if (!replaces_a_file(path) || stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        !status.st_size)
        return 0;
    return nanoseconds(status.st_mtim) + status.st_ino + ((uint64_t)status.st_size << 32);
}

bool output_is_unchanged(const char *path, uint64_t version)
{
    uint64_t now = output_version(path);

    if (!now || now == version)
        return true;
    complain("the output would replace %s, which was written while the command ran; name another "
             "file",
             path);
    return false;
}

bool outputs_differ(const char *first, const char *second)
{
    if (!replaces_a_file(first) || !replaces_a_file(second) || !is_same_path(first, second))
        return true;
    complain("two outputs would be written to %s; give each a file of its own", second);
    return false;
}
