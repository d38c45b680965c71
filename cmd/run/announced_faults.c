#include "cmd/run/announced_faults.h"

#include "lib/base/array.h"
#include "lib/base/table.h"
#include "report/runtime_code.h"
#include "report/stacks.h"

#include <limits.h>
#include <string.h>

static const struct {
    const char *words, *cause;
} announcements[] = {
    {"runtime error: load of null pointer", "null-dereference"},
    {"runtime error: store to null pointer", "null-dereference"},
    {"runtime error: member access within null pointer", "null-dereference"},
    {"runtime error: division by zero", "divide-by-zero"},
};

static struct table latest; /* each process's last finding of those kinds */

static const char *announced_cause(const char *finding)
{
    for (size_t i = 0; i < LENGTH(announcements); i++)
        if (strstr(finding, announcements[i].words))
            return announcements[i].cause;
    return NULL;
}

void announced_fault_note(uint64_t process, const char *finding)
{
    char *earlier = table_get(&latest, process);
    char *copy = announced_cause(finding) ? strdup(finding) : NULL;

    if (copy)
        free(table_put(&latest, process, copy) ? earlier : copy);
}

json_object *announced_fault_facts(uint64_t process)
{
    json_object *facts = json_object_new_object();

    json_set_text(facts, "announcement", table_get(&latest, process));
    return facts;
}

bool fault_is_unannounced(const struct capture *capture, struct inquest_process *process,
                          json_object *report)
{
    const char *finding = json_get_text_or(capture->facts, "announcement", "");
    const char *cause = announced_cause(finding);
    char place[NAME_MAX + 32];

    (void)process;
    if (!cause || strcmp(cause, json_get_text_or(json_get(report, "crash"), "cause", "")) != 0)
        return true;
    FOR_EACH_FRAME (frame, report_first_thread(report))
        if (frame_is_in_code(&frame) && !frame_is_runtime(&frame)) {
            snprintf(place, sizeof place, "%s:%d:", basename(frame.file ?: "?"), (int)frame.line);
            return !strstr(finding, place);
        }
    return true;
}
