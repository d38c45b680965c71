#include "cmd/analyze/overwrite.h"

#include "cmd/common/messages.h"
#include "cmd/common/output.h"
#include "lib/base/path.h"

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

    return file && parent && strncmp(file, parent, strlen(parent)) == 0 &&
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
        (!is_among_inputs && (found == KIND_TEXT || found == KIND_SUMMARY_TEXT ||
                              (is_summary(found) && is_summary(output.kind)))))
        return true;
    complain("the output would replace %s, which is %s%s; name another file, or remove it first",
             output.path, is_among_inputs ? "among the inputs and is " : "", file_kind_name(found));
    return false;
}

bool output_spares_input(struct planned_output output, const char *input)
{
    struct stat status;

    if (!output.path || !input)
        return true;
    if (stat(input, &status) == 0 && S_ISDIR(status.st_mode) && is_in_folder(output.path, input) &&
        !check_kind(output, true))
        return false;
    return output_spares(output.path, input);
}

bool output_spares_possible_input(struct planned_output output, const char *word)
{
    struct stat status;

    return !output.path || stat(output.path, &status) != 0 || !is_file_at(&status, word) ||
           check_kind(output, true);
}

bool output_is_allowed(struct planned_output output, const struct analysis *analysis,
                       const struct upload_options *upload)
{
    if (upload && !(output_spares_input(output, upload->token_file) &&
                    output_spares_input(output, upload->ca_file) &&
                    output_spares_input(output, upload->client_cert) &&
                    output_spares_input(output, upload->client_key)))
        return false;
    return output_spares_input(output, analysis->options.executable) && check_kind(output, false);
}

bool outputs_differ(const char *first, const char *second)
{
    struct stat status;

    if (!replaces_a_file(first) || !replaces_a_file(second))
        return true;
    AUTO_FREE char *one = real_path(first);
    AUTO_FREE char *other = real_path(second);
    if (stat(first, &status) == 0 ? !is_file_at(&status, second)
                                  : !one || !other || strcmp(one, other) != 0)
        return true;
    complain("two outputs would be written to %s; give each a file of its own", second);
    return false;
}
