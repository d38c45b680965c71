#include "cmd/hook/crash_from_journal.h"

#include "cmd/hook/cgroup.h"
#include "cmd/hook/container/records.h"
#include "cmd/hook/system_file.h"
#include "cmd/hook/systemd_cores.h"
#include "lib/base/error.h"
#include "lib/base/io.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <pwd.h>
#include <sys/mman.h>

/* Only journald can set fields that start with an underscore. systemd-coredump sends as root, as
 * its own user or as the one who crashed; in the last case, only the sender's unit shows that the
 * user did not forge the entry. An entry with no sender was imported by the journal's owner. */
static bool is_from_systemd(struct journal *journal)
{
    AUTO_FREE char *unit = journal_text(journal, "_SYSTEMD_UNIT");
    int64_t sender = journal_number(journal, "_UID");

    /* journald finds the unit by pid, which can race, so the unit never lets one user speak for
     * another. */
    if (sender <= 0 ||
        (unit && fnmatch("systemd-coredump@(d|@*).service", unit, FNM_EXTMATCH) == 0 &&
         sender == journal_number(journal, "COREDUMP_UID")))
        return true;
    const struct passwd *own_user = getpwnam("systemd-coredump");
    return own_user && own_user->pw_uid == sender;
}

static uint32_t id_or_nobody(int64_t id)
{
    return id >= 0 && id < UINT32_MAX ? (uint32_t)id : NOBODY;
}

static bool is_from_other_machine(struct journal *journal)
{
    AUTO_FREE char *machine = journal_text(journal, "_MACHINE_ID");
    char this_machine[33];

    this_machine_id(this_machine);
    return machine && strcmp(machine, this_machine) != 0;
}

static void read_host_and_unit(struct journal *journal, struct crash *crash)
{
    size_t size;

    journal_boot_id(journal, crash->boot_id);
    crash->is_remote = is_from_other_machine(journal);
    crash->own_host_name = journal_text(journal, "COREDUMP_HOSTNAME");
    if (!(crash->host_name = journal_text(journal, "_HOSTNAME")))
        crash->host_name = journal_text(journal, "COREDUMP_HOSTNAME");
    crash->cgroup = journal_text(journal, "COREDUMP_CGROUP");
    crash->unit = journal_text(journal, "COREDUMP_UNIT");
    crash->user_unit = journal_text(journal, "COREDUMP_USER_UNIT");
    crash->contained = journal_bytes(journal, "COREDUMP_CONTAINER_CMDLINE", &size) ||
                       crash->container || cgroup_is_container(crash->cgroup);
    crash->has_other_root = crash->contained;
}

static void read_privileges(struct journal *journal, struct crash *crash, bool trusted)
{
    AUTO_FREE char *status = journal_text(journal, "COREDUMP_PROC_STATUS");
    int64_t dumpable = journal_number(journal, "COREDUMP_DUMPABLE");
    size_t size;
    const void *auxv = journal_bytes(journal, "COREDUMP_PROC_AUXV", &size);

    crash_read_auxv(crash, auxv, size);
    crash_read_status(crash, status);
    /* Not every systemd logs COREDUMP_DUMPABLE. A change of user is the usual way to stop being
     * dumpable. */
    crash->privileged |= dumpable >= 0 ? dumpable != 1 : crash_has_changed_user(crash, auxv, size);
    crash->reader.uid = crash->uid;
    crash->reader.gid = id_or_nobody(journal_number(journal, trusted ? "COREDUMP_GID" : "_GID"));
    if (!trusted || crash->privileged)
        crash->reader.group_count = 0;
}

static void open_core(struct journal *journal, const char *folder, struct crash *crash,
                      bool trusted)
{
    AUTO_FREE char *path = journal_text(journal, "COREDUMP_FILENAME");
    size_t size;
    const void *bytes = path ? NULL : journal_bytes(journal, "COREDUMP", &size);

    if (path) {
        crash->core = systemd_core_open(folder, path, crash, trusted, &crash->no_core);
        /* The user could be passing off a setuid program's core as that of an ordinary one. */
        crash->privileged |=
            !trusted && crash->core >= 0 && !core_is_shared_with(crash->core, crash->uid);
    } else if (bytes) {
        AUTO_CLOSE int copy = memfd_create("core", MFD_CLOEXEC);
        if (copy >= 0 && write_at(copy, bytes, size, 0))
            crash->core = take_fd(&copy);
        else
            error_set(&crash->no_core, INQUEST_ERROR_SYSTEM, "the core could not be copied: %m");
    } else if (errno != ENOENT) {
        error_set(&crash->no_core, INQUEST_ERROR_SYSTEM,
                  "the core could not be read from the journal: %m");
    } else {
        error_set(&crash->no_core, INQUEST_ERROR_NOT_A_CORE,
                  "systemd-coredump kept no core; see Storage= and the size limits in "
                  "coredump.conf, and the process's RLIMIT_CORE");
    }
}

bool crash_from_journal(struct journal *journal, const char *core_folder, struct crash *crash,
                        struct inquest_error *error)
{
    int64_t pid = journal_number(journal, "COREDUMP_PID"), sender = journal_number(journal, "_UID"),
            signal = journal_number(journal, "COREDUMP_SIGNAL"),
            time = journal_number(journal, "COREDUMP_TIMESTAMP");
    bool trusted = is_from_systemd(journal);

    crash->uid = id_or_nobody(journal_number(journal, "COREDUMP_UID"));
    if (pid <= 0 || pid > INT32_MAX)
        return error_set(error, INQUEST_ERROR_DAMAGED, "it names no process in COREDUMP_PID");
    if (!trusted && sender != crash->uid)
        return error_set(error, INQUEST_ERROR_DAMAGED,
                         "user %" PRId64 " wrote it, of a process of user %u", sender, crash->uid);
    crash->pid = (pid_t)pid;
    crash->signal = signal > 0 && signal <= UINT8_MAX ? (int)signal : 0;
    crash->microseconds = trusted && time > 0 ? (uint64_t)time : journal_microseconds(journal);
    crash->name = journal_text(journal, "COREDUMP_COMM");
    crash->executable = journal_text(journal, "COREDUMP_EXE");
    crash->command_line = journal_text(journal, "COREDUMP_CMDLINE");
    crash->maps = journal_text(journal, "COREDUMP_PROC_MAPS");
    crash->journal_message = journal_text(journal, "MESSAGE");
    read_host_and_unit(journal, crash);
    read_privileges(journal, crash, trusted);
    /* Whoever forges an entry must not choose which of the host's folders are read. */
    if (crash->has_other_root && trusted && !crash->is_remote) {
        crash->mount_table = journal_text(journal, "COREDUMP_PROC_MOUNTINFO");
        crash->root_path = journal_text(journal, "COREDUMP_ROOT");
    }
    open_core(journal, core_folder, crash, trusted);
    return true;
}

json_object *container_from_journal(struct journal *journal, const char *runtime_folder)
{
    AUTO_FREE char *cgroup = journal_text(journal, "COREDUMP_CGROUP");

    if (!cgroup || !is_from_systemd(journal))
        return NULL;
    return is_from_other_machine(journal) ? container_identify(cgroup)
                                          : container_look_up(cgroup, runtime_folder);
}
