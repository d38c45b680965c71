/* Workflow commands, with which GitHub Actions marks a line of the source in a pull request. */
#include "report/clip.h"
#include "report/groups/gaps.h"
#include "report/groups/render.h"
#include "report/runtime_code.h"
#include "report/stacks.h"

#include <sys/param.h>

/* GitHub shows ten errors for a step. */
enum { MAX_ANNOTATIONS = 10, MAX_TEXT = 1000 };

/* A property ends at a comma or a colon, and the command at the end of its line. */
static void write_escaped(FILE *out, const char *text, const char *special)
{
    struct terminal terminal = {out, .is_actions_log = true};

    for (const char *end = text + clipped_length(text, MAX_TEXT); text < end;) {
        size_t plain = MIN(strcspn(text, special), (size_t)(end - text));
        terminal_write(&terminal, STYLE_PLAIN, text, plain);
        text += plain;
        if (text < end)
            fprintf(out, "%%%02X", *text++);
    }
}

static void write_property(FILE *out, const char *text)
{
    write_escaped(out, text, "%\r\n:,");
}

static void write_message(FILE *out, const char *text)
{
    write_escaped(out, text, "%\r\n");
}

/* The path of a file that is in the workspace, from its top. The caller frees it. */
static char *path_in_workspace(const char *file, const char *workspace)
{
    AUTO_FREE char *joined = NULL;

    if (asprintf(&joined, "%s/%s", *file == '/' ? "" : workspace, file) < 0)
        return NULL;
    AUTO_FREE char *real = realpath(joined, NULL);
    size_t length = strlen(workspace);
    return real && strncmp(real, workspace, length) == 0 && real[length] == '/'
               ? strdup(real + length + 1)
               : NULL;
}

/* The innermost line of the project's own that the crash is sure to have been in. */
static void write_place(FILE *out, json_object *example, const char *workspace)
{
    json_object *thread = report_blamed_stack(example);

    for (struct frame frame = thread_frame(thread, report_first_fault_index(example));
         workspace && frame.exists && !frame_is_guess(&frame);
         frame = thread_frame(thread, frame.index + 1)) {
        AUTO_FREE char *path = frame.file && frame.line > 0 && !frame_is_runtime(&frame) &&
                                       !frame.same_code_as && !frame.inferred
                                   ? path_in_workspace(frame.file, workspace)
                                   : NULL;
        if (!path)
            continue;
        fputs("file=", out);
        write_property(out, path);
        fprintf(out, ",line=%ld,", (long)frame.line);
        return;
    }
}

static void write_group(FILE *out, json_object *group, const char *workspace)
{
    AUTO_JSON json_object *example = group_example(group);
    json_object *crash = json_get(example, "crash");

    fputs("::error ", out);
    write_place(out, example, workspace);
    fputs("title=", out);
    write_property(out, group_title(group));
    fputs("::", out);
    write_message(out, json_get_text_or(crash, "summary", ""));
    if (json_get_text(crash, "message")) {
        write_message(out, "\n");
        write_message(out, json_get_text(crash, "message"));
    }
    write_message(out, json_get_text(example, "test") ? "\nTest: " : "\nProgram: ");
    write_message(out, json_get_text_or(example, "test", phrase_program(example)));
    fputc('\n', out);
}

void summary_write_annotations(FILE *out, json_object *summary, const char *workspace)
{
    AUTO_FREE char *top = realpath(workspace, NULL);
    json_object *groups = json_get(summary, "groups");
    size_t count = 0;

    /* The command's last line may have been left unfinished. */
    JSON_FOR_EACH (group, groups)
        if (group_is_new(group) && count++ < MAX_ANNOTATIONS) {
            fputs(count == 1 ? "\n" : "", out);
            write_group(out, group, top);
        }
    if (count > MAX_ANNOTATIONS || summary_fails_gate(summary)) {
        fputs("\n::warning title=inquest::", out);
        write_message(out, summary_headline(summary).text);
        fputc('\n', out);
    }
}
