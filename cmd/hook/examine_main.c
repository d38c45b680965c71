/* The only program of the hook that parses a core. examiner_request.h says how it is called. */
#include "cmd/common/command.h"
#include "cmd/common/messages.h"
#include "cmd/common/output.h"
#include "cmd/hook/examine_sandbox.h"
#include "cmd/hook/examiner_request.h"
#include "cmd/hook/indexes.h"
#include "cmd/hook/packages.h"
#include "cmd/hook/trace.h"
#include "cmd/isolate/guard.h"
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
    struct examine_sandbox sandbox;
};

static int on_open_file(void *self, const char *path)
{
    return file_server_open(((struct examine *)self)->sandbox.server, path);
}

static void on_trace(void *self, const char *message)
{
    trace_write(((struct examine *)self)->sandbox.trace, "%s", message);
}

static void add_packages(struct examine *self, json_object *report, const char *sysroot)
{
    CLEANUP(root_deinit)
    struct root root = {"", -1, self->sandbox.server >= 0 ? on_open_file : NULL, self};
    struct inquest_error ignored;

    if (!sysroot || root_init(&root, sysroot, "sysroot", &ignored))
        packages_add(report, &root);
}

static int on_fetch(void *context, enum inquest_artifact artifact, const char *build_id)
{
    struct examine *self = context;

    ARRAY_FOR_EACH (file, &self->sandbox.deleted_files)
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

/* A container's file may have a path that is another file's on the host. */
static void suggest_index(void *paths, const struct inquest_unindexed_file *file)
{
    struct stat opened, named;

    if (fstat(file->fd, &opened) == 0 && file_may_have_shared_index(&opened) &&
        stat(file->path, &named) == 0 && named.st_dev == opened.st_dev &&
        named.st_ino == opened.st_ino)
        json_append(paths, json_object_new_string(file->path));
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
    spill_file_provide(examiner_request_fd(self->request, "scratch"));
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
    if (!examine_sandbox_enter(&self->sandbox, self->request, error) ||
        !(self->guard = guard_create()))
        return false;

    struct inquest_options options = {.sysroot = json_get_text(self->request, "sysroot"),
                                      .search = self->sandbox.search.items,
                                      .context = self,
                                      .fetch = on_fetch,
                                      .allow_file = on_allow_file,
                                      .parsing_file = on_parsing_file};
    struct inquest_session *session = inquest_session_create(&options, error);
    enum values_scope values = (enum values_scope)json_get_number(self->request, "values");

    if (!session)
        return false;
    if (self->sandbox.server >= 0)
        inquest_session_redirect_files(session, on_open_file);
    if (self->sandbox.trace >= 0)
        inquest_session_trace_files(session, on_trace);
    inquest_session_use_indexes(session, examiner_request_fd(self->request, "indexes"));
    inquest_session_guard_values(session, on_reading_values);
    if (values)
        inquest_session_expect_values(session);
    struct inquest_process *process = open_core(self, session, error);
    json_object *report = process ? report_build(process) : NULL;

    if (!report)
        return false;
    report_add_variables(report, process, values);
    add_packages(self, report, options.sysroot);
    inquest_session_visit_unindexed(session, suggest_index,
                                    json_set(report, "unindexed", json_object_new_array()));
    json_write(stdout, report);
    return fflush(stdout) == 0 &&
           (!json_get_flag(self->request, "slim") ||
            inquest_write_slim(process, write_to_stream, stdout, error)) &&
           fflush(stdout) == 0;
}

int main(int argc, char **argv)
{
    json_object *request = argc == 2 ? json_tokener_parse(argv[1]) : NULL;
    struct examine self = {request};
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
