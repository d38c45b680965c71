/* inquest-parse: the only program of the collector that parses binaries, debug files and cores.
 * cmd/collector/names/parser_protocol.h says how it is called. */
#include "cmd/collector/names/core_analysis.h"
#include "cmd/collector/names/parser_protocol.h"
#include "cmd/collector/names/stored_files.h"
#include "cmd/common/command.h"
#include "cmd/common/messages.h"
#include "cmd/isolate/guard.h"
#include "cmd/isolate/sandbox.h"
#include "cmd/isolate/shared_memory.h"
#include "cmd/symbols/inspect.h"
#include "lib/base/error.h"
#include "report/groups/old_reports.h"
#include "report/json_read.h"
#include "report/resymbolize.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>

enum { CPU_SECONDS = 3600, MEMORY_MIB = 4096, NICENESS = 5 };

struct parse {
    int store;
    struct guard *guard;
    struct inquest_session *session;
    bool *has_greeted; /* shared with the guard, so that it outlasts a crash */
};

static int on_fetch(void *self, enum inquest_artifact artifact, const char *build_id)
{
    return stored_open(((struct parse *)self)->store, artifact, build_id);
}

static bool on_allow_file(void *self, const char *path)
{
    return guard_allows(((struct parse *)self)->guard, path);
}

static void on_parsing_file(void *self, const char *path)
{
    guard_blame(((struct parse *)self)->guard, path);
}

static bool answer(enum parser_result result, const void *data, size_t size)
{
    return parser_message_write(STDOUT_FILENO,
                                &(struct parser_message){result, {{(char *)data, size}}});
}

static bool refuse(const struct inquest_error *error)
{
    return answer(PARSER_REFUSED, error->message, strlen(error->message));
}

static bool inspect(const char *path)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct inquest_error error;
    struct build_file file;
    char unused[PATH_MAX];

    return build_file_inspect(fd, &file, unused, &error) ? answer(PARSER_DONE, &file, sizeof file)
                                                         : refuse(&error);
}

static void list_build_id(void *list, const struct inquest_unindexed_file *file)
{
    if (file->build_id)
        fprintf(list, "%s ", file->build_id);
}

static struct buffer list_unindexed(struct inquest_session *session)
{
    struct buffer build_ids = {0};
    FILE *list = open_memstream(&build_ids.data, &build_ids.size);

    if (list) {
        inquest_session_visit_unindexed(session, list_build_id, list);
        fclose(list);
    }
    return build_ids;
}

static bool name(struct parse *self, json_object *report, const struct buffer *core)
{
    size_t size = 0;

    report_update_signature(report);
    bool has_changed = report_resymbolize(report, self->session);
    if (core->size)
        has_changed |= core_analyse_again(report, core, self->session);

    const char *text = has_changed ? json_serialize(report, &size) : "";
    AUTO_BUFFER struct buffer unindexed = list_unindexed(self->session);
    return text && !inquest_out_of_memory(self->session) &&
           parser_message_write(STDOUT_FILENO, &(struct parser_message){
                                                   PARSER_DONE, {{(char *)text, size}, unindexed}});
}

static bool do_job(struct parse *self, const struct parser_message *job)
{
    struct inquest_error error;
    build_id_string program;

    if (job->kind == JOB_INSPECT)
        return inspect(job->parts->data);

    AUTO_JSON json_object *report = json_parse(job->parts->data, job->parts->size, &error);
    if (!report)
        return refuse(&error);
    if (job->kind == JOB_NAME)
        return name(self, report, &job->parts[1]);
    return core_check(report, &job->parts[1], self->session, program, &error)
               ? answer(PARSER_DONE, program, strlen(program))
               : refuse(&error);
}

/* The environment holds the collector's tokens. */
static void forget_the_collector(void)
{
    for (char **variable = environ; *variable; variable++)
        explicit_bzero(*variable, strlen(*variable));
    clearenv();
    syscall(SYS_close_range, STDERR_FILENO + 1, ~0u, 0);
}

/* `folders` are the store, then the search folders. Nothing else can be read, and with the store as
 * the sysroot, no path in a report or a core leads to this host's own files. */
static bool start(struct parse *self, const char *const *folders, struct inquest_error *error)
{
    static struct sandbox sandbox = {
        .root = -1, .cpu_seconds = CPU_SECONDS, .memory_mib = MEMORY_MIB, .with_openat2 = true};
    struct inquest_options options = {.sysroot = folders[0],
                                      .context = self,
                                      .fetch = on_fetch,
                                      .allow_file = on_allow_file,
                                      .parsing_file = on_parsing_file};

    forget_the_collector();
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + NICENESS);
    sandbox.reader.uid = geteuid();
    sandbox.reader.gid = getegid();
    sandbox.readable_folders = folders;
    self->store = open(folders[0], O_PATH | O_DIRECTORY | O_CLOEXEC);
    /* The store links to all else in the search folders, which spares the walk over them. */
    if (faccessat(self->store, SPLIT_DWARF_MARK, F_OK, 0) == 0)
        options.search = folders + 1;
    if (!(self->guard = guard_create()) || !(self->has_greeted = shared_allocate(sizeof(bool))))
        return error_no_memory(error);
    if (!(self->session = inquest_session_create(&options, error)))
        return false;
    inquest_session_use_indexes(
        self->session, openat(self->store, INDEX_FOLDER, O_PATH | O_DIRECTORY | O_CLOEXEC));
    return sandbox_enter(&sandbox, error);
}

int main(int argc, char **argv)
{
    static struct parse self;
    struct parser_message job = {0};
    struct inquest_error error;
    struct stat status;

    if (argc < 2 || fstat(STDOUT_FILENO, &status) != 0 || !S_ISSOCK(status.st_mode)) {
        complain("this program is for 'inquest collect' to run");
        return EXIT_USAGE;
    }
    if (!start(&self, (const char *const *)argv + 1, &error)) {
        refuse(&error);
        _exit(EXIT_FAILURE);
    }
    /* After a crash in a file, the guard starts again from here, without that file. */
    guard_allows(self.guard, "");
    bool goes_on = answer(*self.has_greeted ? PARSER_SEND_AGAIN : PARSER_DONE, NULL, 0);
    *self.has_greeted = true;
    while (goes_on && parser_message_read(STDOUT_FILENO, MAX_DOCUMENT_SIZE, &job))
        goes_on = do_job(&self, &job);
    _exit(EXIT_SUCCESS);
}
