#include "cmd/run/tests/meson.h"

#include "cmd/batch/saved_reports.h"
#include "lib/base/text.h"
#include "lib/process/proc.h"

#include <fcntl.h>
#include <string.h>

struct child {
    pid_t pid;
    const struct proc_strings *environment;
    const char **arguments;
    size_t argument_count;
    bool has_added_arguments;
};

static void refresh(struct meson_list *list, pid_t meson, const char *file)
{
    AUTO_CLOSE int fd = open(proc_path(meson, file).text, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;
    bool is_there = fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
    uint64_t version = is_there ? file_version_digest(&status) : 0;

    if (version == list->version)
        return;
    json_object_put(list->tests);
    *list = (struct meson_list){is_there ? json_object_from_fd(fd) : NULL, version};
}

static bool has_option(const struct proc_strings *arguments, const char *start)
{
    ARRAY_FOR_EACH (argument, &arguments->list)
        if (text_starts_with(*argument, start))
            return true;
    return false;
}

/* An interpreter or a wrapper may come before the command. */
static bool runs_command(const struct child *child, json_object *command)
{
    size_t count = json_count(command);

    for (size_t end = child->argument_count; count && end >= count; end--) {
        size_t same = 0;
        while (same < count && strcmp(child->arguments[end - 1 - same],
                                      json_text_at(command, count - 1 - same)) == 0)
            same++;
        if (same == count || !child->has_added_arguments)
            return same == count;
    }
    return false;
}

/* Meson may add to a variable that it has itself, so the test's value need only be within. */
static bool has_settings(const struct child *child, json_object *test)
{
    json_object *variables = json_get(test, "env");
    const char *folder = json_get_text(test, "workdir");
    struct stat wanted, actual;

    if (json_object_is_type(variables, json_type_object)) {
        json_object_object_foreach (variables, name, value) {
            const char *own = proc_strings_value(child->environment, name);
            if (!own || !strstr(own, json_object_get_string(value) ?: ""))
                return false;
        }
    }
    return !folder ||
           (stat(folder, &wanted) == 0 && stat(proc_path(child->pid, "cwd").text, &actual) == 0 &&
            wanted.st_dev == actual.st_dev && wanted.st_ino == actual.st_ino);
}

/* The name of the only test that fits. A longer command rules out those that it merely ends with.
 */
static const char *only_fit(json_object *tests, const struct child *child, bool by_settings)
{
    const char *name = NULL;
    size_t longest = 0;

    JSON_FOR_EACH (test, tests) {
        json_object *command = json_get(test, "cmd");
        size_t length = child->has_added_arguments ? 1 : json_count(command);
        if (length < longest || !runs_command(child, command) ||
            (by_settings && !has_settings(child, test)))
            continue;
        const char *own = json_get_text_or(test, "name", "");
        name = length > longest || (name && strcmp(name, own) == 0) ? own : NULL;
        longest = length;
    }
    return name;
}

char *meson_test_of(struct meson_list *list, pid_t meson, pid_t pid,
                    const struct proc_strings *environment)
{
    static const char OWN_ARGUMENT[] = "--gtest_output=xml:";
    AUTO_STRINGS options = proc_strings_read(meson, "cmdline");
    AUTO_STRINGS arguments = proc_strings_read(pid, "cmdline");
    struct child child = {pid, environment, arguments.list.items, arguments.list.count,
                          has_option(&options, "--test-a")};

    if (child.argument_count &&
        text_starts_with(child.arguments[child.argument_count - 1], OWN_ARGUMENT))
        child.argument_count--;
    refresh(list, meson,
            has_option(&options, "--bench") ? "cwd/meson-info/intro-benchmarks.json"
                                            : "cwd/meson-info/intro-tests.json");
    const char *name = only_fit(list->tests, &child, false) ?: only_fit(list->tests, &child, true);
    return name && *name ? strdup(name) : NULL;
}
