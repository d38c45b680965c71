#include "cmd/common/arguments.h"
#include "cmd/common/command.h"
#include "cmd/common/messages.h"
#include "cmd/hook/container/records.h"
#include "cmd/hook/crash_from_proc.h"
#include "cmd/hook/examiner.h"
#include "cmd/hook/hook.h"
#include "cmd/hook/options.h"
#include "cmd/hook/publish.h"
#include "cmd/hook/storm.h"
#include "cmd/hook/system_file.h"
#include "lib/base/whole_file.h"

#include <fcntl.h>
#include <sys/param.h>

enum operand { PID, UID, GID, SIGNAL, TIME, DUMPABLE, OPERAND_COUNT };
enum { PIDFD = 0x600, PROC_SECONDS = 30 };

struct handle {
    struct hook hook;
    uint32_t operands[OPERAND_COUNT];
    int pidfd;
};

static const struct argp_option option_list[] = {
    {"pidfd", PIDFD, "FD", 0, "The crashed process's pidfd, from %F. Older kernels leave it empty"},
    {0},
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    static const char *const names[] = {"PID", "UID", "GID", "SIGNAL", "TIME", "DUMPABLE"};
    static const uint32_t most[] = {INT32_MAX, UINT32_MAX - 1, UINT32_MAX - 1, 255, UINT32_MAX, 2};
    struct handle *self = state->input;
    unsigned place = state->arg_num;

    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = &self->hook;
    else if (key == PIDFD)
        self->pidfd = *value ? (int)parse_number(state, "--pidfd", value, 3, 1023) : -1;
    else if (key == ARGP_KEY_ARG && place < OPERAND_COUNT)
        self->operands[place] = parse_number(state, names[place], value, 0, most[place]);
    else if (key == ARGP_KEY_END && place != OPERAND_COUNT)
        argp_error(state, "it takes six numbers: %%P %%u %%g %%s %%t %%d");
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp_child children[] = {{&hook_argp}, {0}};

static const struct argp argp = {
    option_list, parse_option, "PID UID GID SIGNAL TIME DUMPABLE",
    "Report the crash whose core the kernel writes to standard input. Set kernel.core_pattern to:\n"
    "|/usr/bin/inquest handle %P %u %g %s %t %d --pidfd=%F",
    children};

/* The kernel starts a handler with descriptors 1 and 2 closed, so other files would get them. */
static void open_standard_outputs(void)
{
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/kmsg", O_WRONLY) < 0)
            open("/dev/null", O_WRONLY);
    /* Each write is a record in the kernel's log. */
    setvbuf(stderr, NULL, _IOLBF, 0);
}

static void read_crash(const struct handle *self, struct crash *crash)
{
    crash->pid = (pid_t)self->operands[PID];
    crash->uid = self->operands[UID];
    crash->reader = (struct identity){self->operands[UID], self->operands[GID]};
    crash->signal = (int)self->operands[SIGNAL];
    crash->microseconds = self->operands[TIME] * UINT64_C(1000000);
    crash->privileged = self->operands[DUMPABLE] != 1;
    this_boot_id(crash->boot_id);
    /* The pipe gets a descriptor of its own, the only one, so that closing it frees the process. */
    crash->core = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(STDIN_FILENO);
    open("/dev/null", O_RDONLY);
    crash_from_proc(crash, self->pidfd, MIN(PROC_SECONDS, self->hook.config.analysis_seconds));
    crash->container = container_look_up(crash->cgroup, self->hook.config.runtime_folder);
}

static bool examine(const struct hook *hook, struct crash *crash, struct examiner_result *result)
{
    CLEANUP(examination_deinit) struct examination examination = {0};

    hook_start_examination(hook, crash, &examination);
    while (!examination.is_over)
        examinations_wait(&(struct examination *){&examination}, 1, (int[]){-1, -1}, -1);
    return hook_finish_examination(hook, &examination, result);
}

static bool process_crash(struct handle *self, bool *started_count)
{
    CLEANUP(crash_deinit) struct crash crash = CRASH_INIT;
    CLEANUP(examiner_result_deinit) struct examiner_result result = {0};
    CLEANUP(state_deinit) struct state state = STATE_INIT;

    /* This crash will not come again, so whatever fails, what there is of it is kept. */
    bool ok = hook_configure(&self->hook);
    read_crash(self, &crash);
    make_private_folder(self->hook.folder);
    ok &= examine(&self->hook, &crash, &result);
    if (!hook_load_state(&self->hook, &state) || !publish_or_count(&self->hook, &state, &result))
        return false;
    *started_count = storm_count_started_by(&state, result.report);
    return publish_counts(&self->hook, &state, false) && ok;
}

/* No daemon is there to publish a count, so the handler that starts one stays until it is due. */
static bool publish_count_when_due(struct hook *hook)
{
    CLEANUP(state_deinit) struct state state = STATE_INIT;

    sleep(hook->config.count_seconds + 1);
    return hook_load_state(hook, &state) && publish_counts(hook, &state, false);
}

int main(int argc, char **argv)
{
    struct handle self = {.pidfd = -1};
    bool started_count = false;

    hook_forbid_own_core();
    open_standard_outputs();
    if (!parse_arguments(&argp, argc, argv, 0, &self))
        return EXIT_FAILURE;
    if (isatty(STDIN_FILENO)) {
        complain("standard input is a terminal; the kernel pipes a core into this command");
        hook_deinit(&self.hook);
        return EXIT_USAGE;
    }
    bool ok = process_crash(&self, &started_count);
    if (started_count)
        ok &= publish_count_when_due(&self.hook);
    publish_flush(&self.hook);
    hook_deinit(&self.hook);
    return ok && !self.hook.has_lost_uploads ? EXIT_SUCCESS : EXIT_FAILURE;
}
