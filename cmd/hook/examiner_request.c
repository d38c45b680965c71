#include "cmd/hook/examiner_request.h"

#include "cmd/hook/cgroup.h"
#include "cmd/hook/indexes.h"
#include "cmd/hook/system_file.h"
#include "cmd/isolate/helper_program.h"
#include "lib/base/io.h"

#include <signal.h>
#include <sys/mman.h>

/* In the child: keeps a descriptor open across exec. Returns its number, or NULL for -1. */
static json_object *inherit_fd(int fd)
{
    return fd >= 0 && fcntl(fd, F_SETFD, 0) == 0 ? json_object_new_int(fd) : NULL;
}

/* An argument has no room for a long text. */
static json_object *inherit_text(const char *text)
{
    int fd = text ? memfd_create("text", 0) : -1;

    return fd >= 0 && write_at(fd, text, strlen(text), 0) ? inherit_fd(fd) : NULL;
}

static json_object *build_identity(const struct identity *identity)
{
    json_object *object = json_object_new_object(),
                *groups = json_set(object, "groups", json_object_new_array());

    json_set_number(object, "uid", identity->uid);
    json_set_number(object, "gid", identity->gid);
    for (size_t i = 0; i < identity->group_count; i++)
        json_append(groups, json_object_new_int64(identity->groups[i]));
    return object;
}

static json_object *build_view(const struct crash *crash)
{
    json_object *view = json_object_new_object();

    json_set(view, "mounts", inherit_text(crash->mount_table));
    json_set(view, "maps", inherit_text(crash->maps));
    json_set_text(view, "root_path", crash->root_path);
    json_set_number(view, "owner", cgroup_owner(crash->cgroup));
    json_set_text(view, "id", json_get_text(crash->container, "id"));
    json_set_number(view, "time", (int64_t)(crash->microseconds / 1000000));
    json_set_flag(view, "this_boot", is_this_boot(crash->boot_id));
    return view;
}

static json_object *build_request(const struct examiner *examiner, const struct crash *crash,
                                  int trace)
{
    json_object *request = json_object_new_object();
    json_object *search = json_set(request, "search", json_object_new_array()),
                *files = json_set(request, "files", json_object_new_array());

    json_set(request, "reader", build_identity(&crash->reader));
    /* A container's users, its root above all, have no right to the host's files. */
    json_set_flag(request, "as_nobody", crash->has_other_root);
    if (!examiner->sysroot && crash->root >= 0)
        json_set(request, "root", inherit_fd(crash->root));
    else if (!examiner->sysroot && crash->has_other_root)
        json_set(request, "view", build_view(crash));
    json_set_number(request, "seconds", examiner->seconds);
    json_set_number(request, "mib", examiner->mib);
    json_set_text(request, "sysroot", examiner->sysroot);
    for (size_t i = 0; i < examiner->search_count; i++)
        json_append(search, json_object_new_string(examiner->search[i]));
    json_set_flag(request, "slim", examiner->wants_slim);
    json_set_number(request, "values", examiner->values);
    json_set(request, "trace", inherit_fd(trace));
    if (examiner->uses_indexes)
        json_set(request, "indexes", inherit_fd(hook_indexes_open(examiner->scratch_folder)));
    json_set(request, "scratch",
             inherit_fd(open(examiner->scratch_folder, O_TMPFILE | O_RDWR | O_EXCL, 0600)));
    ARRAY_FOR_EACH (file, &crash->deleted_files)
        json_append(files, inherit_fd(*file));
    return request;
}

_Noreturn void examiner_execute(const struct examiner *examiner, const struct crash *crash,
                                int output, int messages, int trace)
{
    sigset_t none;
    size_t length;

    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    clearenv();
    close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC);
    if (setsid() >= 0 && dup2(crash->core, STDIN_FILENO) >= 0 && dup2(output, STDOUT_FILENO) >= 0 &&
        dup2(messages, STDERR_FILENO) >= 0) {
        const char *request = json_serialize(build_request(examiner, crash, trace), &length);
        helper_execute("examine", (char *[]){"inquest-examine", (char *)request, NULL});
    }
    _exit(EXIT_FAILURE);
}
