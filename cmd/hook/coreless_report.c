#include "cmd/hook/coreless_report.h"

#include "lib/process/maps.h"
#include "lib/process/signals.h"
#include "report/frame.h"
#include "report/report.h"
#include "report/signature.h"

#include <string.h>

enum { MAX_FRAMES = 64, MAX_LINE = 1024 };

/* Its path is empty if no file is mapped there. */
static struct mapping file_mapping_at(const struct crash *crash, uint64_t pc)
{
    struct mapping mapping;

    for (const char *text = crash->maps; maps_next(&text, &mapping);)
        if (pc >= mapping.start && pc < mapping.end && *mapping.path) {
            path_strip_deleted(mapping.path);
            return mapping;
        }
    return (struct mapping){0};
}

/* "#0  0x000055d0c0a01139 cart_total (shop + 0x1139)", with "n/a" for what is unknown. Older
 * versions of systemd give no offset: "cart_total (shop)". */
static json_object *build_frame(const struct crash *crash, char *line, bool is_first)
{
    char *address = strstr(line, " 0x"), *function;

    if (*line != '#' || !address)
        return NULL;
    struct frame frame = {.pc = {strtoull(address, &function, 16), true},
                          .trust = is_first ? TRUST_CONTEXT : TRUST_JOURNAL};
    struct mapping mapping = file_mapping_at(crash, frame.pc.value);
    char *module = strstr(function, " ("), *end = module ? strrchr(module, ')') : NULL;

    if (end) {
        char *offset = strstr(module, " + 0x");
        *module = *(offset ? offset : end) = '\0';
        function += strspn(function, " ");
        if (strcmp(module + 2, "n/a") != 0) {
            frame.module = *mapping.path ? mapping.path : module + 2;
            frame.offset = (struct optional_address){offset ? strtoull(offset + 3, NULL, 16) : 0,
                                                     offset != NULL};
        }
        if (*function && strcmp(function, "n/a") != 0)
            frame.function = function;
    }
    return frame_write(&frame);
}

/* systemd-coredump lists the crashed thread first. */
static json_object *build_thread(const struct crash *crash)
{
    static const char heading[] = "\nStack trace of thread ";
    const char *at = crash->journal_message ? strstr(crash->journal_message, heading) : NULL;
    json_object *thread = json_object_new_object();
    char line[MAX_LINE];

    json_set_number(thread, "tid", at ? strtol(at + strlen(heading), NULL, 10) : crash->pid);
    json_set_flag(thread, "crashed", true);
    json_set_text(thread, "end", "memory-missing");
    json_object *frames = json_set(thread, "frames", json_object_new_array());
    while (at && (at = strchr(at + 1, '\n')) && json_count(frames) < MAX_FRAMES) {
        snprintf(line, sizeof line, "%.*s", (int)strcspn(at + 1, "\n"), at + 1);
        if (!json_append(frames, build_frame(crash, line, !json_count(frames))))
            break;
    }
    return thread;
}

static json_object *build_verdict(const struct crash *crash)
{
    const char *signal = signal_describe(crash->signal, &(struct signal_note){0}).name;
    json_object *verdict = json_object_new_object();
    char summary[128];

    snprintf(summary, sizeof summary, "The program died of %s; with no core, the cause is unknown.",
             signal ? signal : "a signal");
    json_set_text(verdict, "signal", signal);
    json_set_text(verdict, "cause", "unknown");
    json_set_text(verdict, "summary", summary);
    /* With no stack, this alone keeps a program's aborts apart from its faults. */
    json_set_text(verdict, "detail", signal);
    return verdict;
}

json_object *coreless_report_build(const struct crash *crash)
{
    json_object *report = json_object_new_object();

    json_set_number(report, "schema", REPORT_SCHEMA);
    json_object *process = json_set(report, "process", json_object_new_object());
    json_set_number(process, "pid", crash->pid);
    json_set_text(process, "name", crash->name);
    json_set_text(process, "executable", crash->executable);
    json_set_text(process, "command_line", crash->command_line);
    json_set(report, "crash", build_verdict(crash));
    json_append(json_set(report, "threads", json_object_new_array()), build_thread(crash));
    json_set(report, "modules", json_object_new_array());
    json_set(report, "warnings", json_object_new_array());
    report_add_warning(report, "no-core", crash->no_core.message);
    report_sign(report);
    return report;
}
