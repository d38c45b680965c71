#include "cmd/run/sanitizer_output.h"

#include "cmd/run/announced_faults.h"
#include "cmd/run/file_traits.h"
#include "lib/base/cleanup.h"
#include "lib/base/io.h"
#include "lib/base/known_code.h"
#include "lib/base/text.h"
#include "lib/process/proc.h"
#include "report/json_value.h"
#include "report/leaks.h"

#include <printbuf.h>
#include <signal.h>
#include <sys/param.h>
#include <xxhash.h>

enum { MAX_WRITE_SIZE = 16 << 10, MAX_FINDING_SIZE = 8 << 20 };

/* Each is matched against one write, which may have colours and a process's id in it. */
static const char *const *const openings =
    WORDS("*ERROR: *Sanitizer: *", "*WARNING: ThreadSanitizer: * (pid=*",
          "*WARNING: MemorySanitizer: use-of-*");
static const char *const *const whole_findings = WORDS("* runtime error: *");
/* All but the first are for print_summary=0. */
static const char *const *const endings = WORDS(
    "SUMMARY: *", "==================\n", "Shadow bytes around *", "*==ABORTING\n", "Exiting\n");
static const char *const *const symbolizers = WORDS("llvm-symbolizer*", "*addr2line");

/* A finding that a thread is in the middle of. */
struct draft {
    pid_t tid;
    int fd; /* a sanitizer writes to its symbolizer too */
    struct printbuf *text;
    uint64_t hash; /* of what stays the same when a finding comes again */
};

static ARRAY(struct draft) drafts;
static struct table findings_seen; /* by hash, which starts from the process's serial */

static struct draft *draft_of(pid_t tid)
{
    ARRAY_FOR_EACH (draft, &drafts)
        if (draft->tid == tid)
            return draft;
    return NULL;
}

static void give_finding(const struct capture *capture, struct inquest_process *process)
{
    inquest_set_finding(process, json_get_text_or(capture->facts, "finding", ""));
}

/* A finding that comes again in one process counts once, as most sanitizers have it themselves. */
static void conclude(struct tracees *tracees, struct draft *draft)
{
    static uint64_t last_serial;
    pid_t pid = proc_status(draft->tid).tgid;
    struct draft whole = *draft;
    struct tracee *leader = tracee_for(tracees, pid);

    *draft = drafts.items[--drafts.count];
    leader->watch.serial = leader->watch.serial ?: ++last_serial;
    whole.hash = whole.hash ?: XXH3_64bits(whole.text->buf, (size_t)whole.text->bpos);
    uint64_t key = XXH3_64bits_withSeed(&whole.hash, sizeof whole.hash, leader->watch.serial);
    if (pid && !table_get(&findings_seen, key)) {
        table_put(&findings_seen, key, &findings_seen);
        json_object *facts = announced_fault_facts(leader->watch.serial);
        announced_fault_note(leader->watch.serial, whole.text->buf);
        json_set(facts, "finding", json_object_new_string(whole.text->buf));
        capture_process(tracees,
                        (struct capture){CAPTURE_FINDING, pid, whole.tid, facts,
                                         .amend = fault_is_unannounced, .prepare = give_finding,
                                         .divide = report_divide_leaks});
    }
    printbuf_free(whole.text);
}

static struct draft *start_draft(pid_t tid, int fd)
{
    struct draft draft = {tid, fd, printbuf_new()};

    if (draft.text && ARRAY_PUSH(&drafts, draft))
        return draft_of(tid);
    printbuf_free(draft.text);
    return NULL;
}

static void add_text(struct draft *draft, const char *text, bool is_whole, bool is_last)
{
    const char *line = text + strspn(text, " ");

    if (draft->text->bpos < MAX_FINDING_SIZE || is_last)
        printbuf_memappend(draft->text, text, (int)strlen(text));
    if (*line == '#' || is_whole || (is_last && text_starts_with(line, "SUMMARY")))
        draft->hash = XXH3_64bits_withSeed(line, strlen(line), draft->hash);
}

/* Go has run-time errors of its own, and makes its system calls itself too. */
static bool is_from_sanitizer(pid_t tid, const struct system_call *call, bool is_runtime_error)
{
    unsigned marks = file_marks_at(tid, call->address);

    return marks & HOLDS_SANITIZER && !(marks & WRITTEN_IN_GO && is_runtime_error);
}

static void note_unread(struct tracees *tracees, pid_t tid, enum unwatched_cause cause,
                        const char *reason)
{
    char program[PATH_MAX];

    if (!tracee_for(tracees, tid)->watch.has_unread_finding)
        tracees->hooks->unwatched(tracees->hooks->context, program_of(tid, program), cause, reason);
    tracee_for(tracees, tid)->watch.has_unread_finding = true;
}

void sanitizer_output_on_write(struct tracees *tracees, pid_t tid, const struct system_call *call)
{
    AUTO_CLOSE int memory = open(proc_path(tid, "mem").text, O_RDONLY | O_CLOEXEC);
    struct draft *draft = draft_of(tid);
    char text[MAX_WRITE_SIZE + 1];

    text[read_at(memory, text, MIN(call->size, MAX_WRITE_SIZE), call->buffer)] = '\0';
    if (memory < 0)
        return note_unread(tracees, tid, UNWATCHED_FOR_A_TRACER,
                           "it is not dumpable, so what its sanitizer printed was not read");
    /* The detector runs on a stack from which nothing leads back to the goroutine. */
    if (strcmp(text, "WARNING: DATA RACE") == 0 && is_from_sanitizer(tid, call, false))
        return note_unread(tracees, tid, UNWATCHED_WHOLLY,
                           "Go's race detector printed a finding, of which there is no report");
    bool is_whole = !draft && text_matches_any(text, whole_findings);
    bool opens = is_whole || text_matches_any(text, openings);
    /* If one finding had no ending, it is known by the next that it is over. */
    if (opens && draft)
        conclude(tracees, draft);
    if (opens)
        draft = is_from_sanitizer(tid, call, is_whole) ? start_draft(tid, call->fd) : NULL;
    if (!draft && text_matches_any(text, WORDS("==*==ABORTING\n")) &&
        tracee_for(tracees, proc_status(tid).tgid)->watch.serial)
        tracee_for(tracees, tid)->watch.is_aborting = true;
    if (!draft || call->fd != draft->fd)
        return;
    bool is_last = is_whole || text_matches_any(text, endings);
    add_text(draft, text, is_whole, is_last);
    if (is_last)
        conclude(tracees, draft);
}

static bool is_own_abort(const struct capture *capture, struct inquest_process *process,
                         json_object *report)
{
    (void)capture, (void)process;
    return strcmp(json_get_text_or(json_get(report, "crash"), "cause", ""), "sanitizer-error") != 0;
}

bool sanitizer_output_occupies(pid_t pid)
{
    char program[PATH_MAX];

    if (drafts.count && text_matches_any(basename(program_of(pid, program)), symbolizers))
        pid = proc_status(pid).parent;
    ARRAY_FOR_EACH (draft, &drafts)
        if (proc_status(draft->tid).tgid == pid)
            return true;
    return false;
}

bool sanitizer_output_on_fatal_signal(struct tracees *tracees, pid_t tid, int number)
{
    pid_t pid = proc_status(tid).tgid;
    struct tracee *leader = tracee_for(tracees, pid);

    if (!sanitizer_output_finish(tracees, tid) && !tracee_for(tracees, tid)->watch.is_aborting) {
        if (!leader->watch.serial)
            return false;
        capture_process(
            tracees,
            (struct capture){CAPTURE_CRASH, pid, tid, announced_fault_facts(leader->watch.serial),
                             .amend = number == SIGABRT ? is_own_abort : fault_is_unannounced});
    }
    leader->state = TRACEE_REPORTED;
    return true;
}

bool sanitizer_output_finish(struct tracees *tracees, pid_t tid)
{
    struct draft *draft = draft_of(tid);

    if (draft)
        conclude(tracees, draft);
    return draft;
}
