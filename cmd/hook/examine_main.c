/* The only program of the hook that parses a core. examiner_request.h says how it is called. */
#include "cmd/common/command.h"
#include "cmd/common/messages.h"
#include "cmd/common/output.h"
#include "cmd/hook/container/file_server.h"
#include "cmd/hook/container/host_paths.h"
#include "cmd/hook/packages.h"
#include "cmd/hook/system_file.h"
#include "cmd/hook/trace.h"
#include "cmd/isolate/guard.h"
#include "cmd/isolate/sandbox.h"
#include "lib/base/array.h"
#include "lib/base/io.h"
#include "lib/input/spill_file.h"
#include "report/report.h"
#include "report/variables.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>

struct examine {
    json_object *request;
    struct guard *guard;
    int trace;
    int server;    /* of the process's own files, or -1 if they are the host's */
    fd_list files; /* that were deleted while they were mapped */
    ARRAY(const char *) search;
};

static int request_fd(json_object *request, const char *key)
{
    return json_get(request, key) ? (int)json_get_number(request, key) : -1;
}

static struct identity read_identity(json_object *object)
{
    struct identity identity = {(uid_t)json_get_number(object, "uid"),
                                (gid_t)json_get_number(object, "gid")};
    json_object *groups = json_get(object, "groups");

    JSON_FOR_EACH (group, groups)
        if (identity.group_count < MAX_GROUPS)
            identity.groups[identity.group_count++] = (gid_t)json_object_get_int64(group);
    return identity;
}

static char *read_text(json_object *request, const char *key)
{
    AUTO_CLOSE int fd = request_fd(request, key);

    return fd < 0 ? NULL : system_file_read(AT_FDCWD, fd_path(fd).text, NULL);
}

static bool start_file_server(struct examine *self, struct inquest_error *error)
{
    json_object *facts = json_get(self->request, "view");
    AUTO_CLOSE int root = request_fd(self->request, "root");

    if (!facts && root < 0)
        return true;
    AUTO_FREE char *mounts = read_text(facts, "mounts");
    AUTO_FREE char *maps = read_text(facts, "maps");
    struct view view = {read_identity(json_get(self->request, "reader")),
                        (uid_t)json_get_number(facts, "owner"),
                        json_get_text_or(facts, "id", ""),
                        json_get_flag(facts, "this_boot"),
                        json_get_number(facts, "time"),
                        maps,
                        json_get_text_or(facts, "root_path", "/"),
                        .trace = self->trace};

    if (facts && !mounts)
        trace_write(self->trace, "the container's mounts are not known, so it has no files");
    mount_table_parse(&view.mounts, mounts);
    self->server = file_server_start(&view, root, &self->files, error);
    free(view.mounts.items);
    return self->server >= 0;
}

/* Root chose the files and folders, but only what the analysis's own user may read is used. */
static bool enter_sandbox(struct examine *self, struct inquest_error *error)
{
    json_object *request = self->request, *files = json_get(request, "files"),
                *search = json_get(request, "search");
    struct sandbox sandbox = {json_get_flag(request, "as_nobody")
                                  ? (struct identity){NOBODY, NOBODY}
                                  : read_identity(json_get(request, "reader")),
                              -1, (unsigned)json_get_number(request, "seconds"),
                              (unsigned)json_get_number(request, "mib"),
                              json_get(request, "sysroot") || json_count(search)};

    JSON_FOR_EACH (file, files)
        ARRAY_PUSH(&self->files, json_object_get_int(file));
    if (!start_file_server(self, error) || !sandbox_enter(&sandbox, error))
        return false;
    if (self->server < 0)
        keep_readable_files(&self->files);
    JSON_FOR_EACH (folder, search) {
        const char *path = json_object_get_string(folder);
        if (faccessat(AT_FDCWD, path, X_OK, AT_EACCESS) == 0)
            ARRAY_PUSH(&self->search, path);
        else
            trace_write(self->trace, "the search folder %s is left out, for user %u: %m", path,
                        geteuid());
    }
    return ARRAY_PUSH(&self->search, NULL);
}

static int on_open_file(void *self, const char *path)
{
    return file_server_open(((struct examine *)self)->server, path);
}

static void on_trace(void *self, const char *message)
{
    trace_write(((struct examine *)self)->trace, "%s", message);
}

static void add_packages(struct examine *self, json_object *report, const char *sysroot)
{
    CLEANUP(root_deinit) struct root root = {"", -1, self->server >= 0 ? on_open_file : NULL, self};
    struct inquest_error ignored;

    if (!sysroot || root_init(&root, sysroot, "sysroot", &ignored))
        packages_add(report, &root);
}

static int on_fetch(void *context, enum inquest_artifact artifact, const char *build_id)
{
    struct examine *self = context;

    ARRAY_FOR_EACH (file, &self->files)
        if (artifact == INQUEST_ARTIFACT_EXECUTABLE && file_has_build_id(*file, build_id))
            return fcntl(*file, F_DUPFD_CLOEXEC, 0);
    return -1;
}

static bool on_allow_file(void *self, const char *path)
{
    return guard_allows(((struct examine *)self)->guard, path);
}

static void on_parsing_file(void *self, const char *path)
{
    guard_blame(((struct examine *)self)->guard, path);
}

static bool on_reading_values(void *self, const char *module)
{
    return guard_allows_values(((struct examine *)self)->guard, module);
}

static ssize_t read_pipe(void *context, void *buffer, size_t size)
{
    (void)context;
    return read(STDIN_FILENO, buffer, size);
}

static struct inquest_process *open_core(struct examine *self, struct inquest_session *session,
                                         struct inquest_error *error)
{
    struct inquest_reader pipe = {.read = read_pipe};

    /* The sandbox can create no file. */
    spill_file_provide(request_fd(self->request, "scratch"));
    if (lseek(STDIN_FILENO, 0, SEEK_CUR) >= 0)
        return inquest_open_fd(session, STDIN_FILENO, error);
    struct inquest_process *process = inquest_open_reader(session, &pipe, error);
    /* Under core_pipe_limit, the crashed process stays until the pipe is closed. */
    close(STDIN_FILENO);
    return process;
}

static bool examine(struct examine *self, struct inquest_error *error)
{
    widen_pipe(STDIN_FILENO);
    if (!enter_sandbox(self, error) || !(self->guard = guard_create()))
        return false;

    struct inquest_options options = {.sysroot = json_get_text(self->request, "sysroot"),
                                      .search = self->search.items,
                                      .context = self,
                                      .fetch = on_fetch,
                                      .allow_file = on_allow_file,
                                      .parsing_file = on_parsing_file};
    struct inquest_session *session = inquest_session_create(&options, error);
    enum values_scope values = (enum values_scope)json_get_number(self->request, "values");

    if (!session)
        return false;
    if (self->server >= 0)
        inquest_session_redirect_files(session, on_open_file);
    if (self->trace >= 0)
        inquest_session_trace_files(session, on_trace);
    inquest_session_guard_values(session, on_reading_values);
    if (values)
        inquest_session_expect_values(session);
    struct inquest_process *process = open_core(self, session, error);
    json_object *report = process ? report_build(process) : NULL;

    if (!report)
        return false;
    report_add_variables(report, process, values);
    add_packages(self, report, options.sysroot);
    json_write(stdout, report);
    return fflush(stdout) == 0 &&
           (!json_get_flag(self->request, "slim") ||
            inquest_write_slim(process, write_to_stream, stdout, error)) &&
           fflush(stdout) == 0;
}

int main(int argc, char **argv)
{
    json_object *request = argc == 2 ? json_tokener_parse(argv[1]) : NULL;
    struct examine self = {request, .trace = request_fd(request, "trace"), .server = -1};
    struct inquest_error error = {.message = "out of memory"};

    prctl(PR_SET_DUMPABLE, 0);
    /* A file size limit is then a failed write, as a full disk is. */
    signal(SIGXFSZ, SIG_IGN);
    if (!json_get(request, "reader")) {
        complain("this program is for 'inquest watch' and 'inquest handle' to run");
        return EXIT_USAGE;
    }
    bool ok = write(STDOUT_FILENO, " ", 1) == 1 && examine(&self, &error);
    /* There is one core for each process, so nothing is worth freeing. */
    _exit(complain_unless(ok, &error) ? EXIT_SUCCESS : EXIT_FAILURE);
}
