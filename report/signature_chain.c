#include "report/signature_chain.h"

#include "lib/base/known_libraries.h"
#include "report/runtime_code.h"
#include "report/signature.h"
#include "report/stacks.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

/* A library's innermost frames are those of its abort, which are the same for every bug. So more
 * frames are signed. */
enum { SIGNED_LIBRARY_FRAMES = 8, SEEN_IN_RECURSION = 3 };

/* What a shared library's frames are called depends on the debug information that is installed. */
bool frame_is_signed_by_name(const struct frame *frame)
{
    return frame->function &&
           (frame->runtime || library_of_code(frame->module, NULL, NULL) == LIBRARY_NONE);
}

/* Compilers for the JVM number a class's lambdas, as in "Shop.lambda$main$2", so adding one renames
 * others. */
static int length_without_lambda_number(const char *function)
{
    const char *last = strrchr(function, '$');
    bool is_numbered = last && last[1] && !last[1 + strspn(last + 1, "0123456789")] &&
                       (strstr(function, "lambda$") || strstr(function, "$anonfun$"));

    return (int)(is_numbered ? (size_t)(last - function) : strlen(function));
}

const char *closure_number(const struct link *link)
{
    const char *function = link->frame.function, *file = link->frame.file;

    if (!function)
        return "";
    if (link->frame.runtime)
        return function + length_without_lambda_number(function);
    if (!file || fnmatch("*.go", file, 0) != 0 || !strstr(link->token, ".{closure}"))
        return "";
    return strstr(function, ".func") ?: "";
}

void signed_name(const struct frame *frame, char name[MAX_PLAIN_NAME])
{
    /* Every script has a "<module>", and many an "<anonymous>". */
    if (frame->runtime && *frame->function == '<' && frame->file)
        snprintf(name, MAX_PLAIN_NAME, "%s of %s", frame->function, basename(frame->file));
    else if (frame->runtime)
        snprintf(name, MAX_PLAIN_NAME, "%.*s", length_without_lambda_number(frame->function),
                 frame->function);
    else
        plain_name_in(frame->function, frame->file, name);
}

static void add_frame(struct chain *chain, json_object *report, const struct frame *frame)
{
    struct link link = {.frame = *frame, .seen = 1};

    if (frame_is_signed_by_name(frame))
        signed_name(frame, link.token);
    else if (frame->tail_call || frame->runtime) /* it has no offset that every report would show */
        return;
    else
        snprintf(link.token, sizeof link.token, "%s+%s",
                 json_get_text_or(frame_module(frame, report), "build_id", basename(frame->module)),
                 address_to_hex(frame_code_offset(frame)).text);
    for (size_t i = 0; i < chain->count; i++)
        if (strcmp(chain->links[i].token, link.token) == 0) {
            chain->links[i].seen++;
            return;
        }
    if (chain->count < MAX_CHAIN_LINKS)
        chain->links[chain->count++] = link;
}

/* Only one of the threads that run an OpenMP region has the region's callers beneath it. */
static bool is_openmp_boundary(const struct frame *frame)
{
    return library_of_code(frame->module, frame->file, frame->function) == LIBRARY_OPENMP;
}

/* What lies beneath a test depends on how pytest was started. */
static bool is_pytest_boundary(const struct frame *frame)
{
    return frame->runtime && frame->file && fnmatch("*/_pytest/*", frame->file, 0) == 0;
}

static bool has_runtime_link(const struct chain *chain)
{
    for (size_t i = 0; i < chain->count; i++)
        if (chain->links[i].frame.runtime)
            return true;
    return false;
}

/* The index of the next frame of a managed program's own; SIZE_MAX if there is none. */
static size_t next_program_frame(json_object *thread, size_t index)
{
    for (struct frame frame = thread_frame(thread, index); frame.exists && !frame_is_guess(&frame);
         frame = thread_frame(thread, frame.index + 1))
        if (frame.runtime && !frame_is_runtime(&frame))
            return frame.index;
    return SIZE_MAX;
}

static void read_frames(struct chain *chain, json_object *report, json_object *thread, size_t first,
                        size_t limit)
{
    size_t program = 0;

    for (struct frame frame = thread_frame(thread, first); frame.exists && chain->count < limit;
         frame = thread_frame(thread, frame.index + 1)) {
        if (chain->count && (frame_is_guess(&frame) || (frame.folded && limit > MAX_CHAIN_LINKS)))
            return;
        if ((!frame_is_in_code(&frame) && !frame.runtime) || (frame.dying && !chain->is_own))
            continue;
        /* However many native functions lie between, the program's own must get a place. */
        if (chain->is_own && !frame.runtime && chain->count == SIGNED_FRAMES - 1 &&
            limit == SIGNED_FRAMES && !has_runtime_link(chain)) {
            if (program <= frame.index)
                program = next_program_frame(thread, frame.index);
            if (program != SIZE_MAX)
                continue;
        }
        if (!chain->is_own || !frame_is_runtime(&frame))
            add_frame(chain, report, &frame);
        else if (chain->count ? is_openmp_boundary(&frame) || is_pytest_boundary(&frame)
                              : function_is_among(frame.function, event_loops))
            return;
    }
}

void chain_read(struct chain *chain, json_object *report, json_object *thread, size_t first,
                size_t limit)
{
    chain->count = 0;
    chain->is_own = true;
    read_frames(chain, report, thread, first, limit);
    if (chain->count)
        return;
    chain->is_own = false;
    read_frames(chain, report, thread, first, MAX(limit, SIGNED_LIBRARY_FRAMES));
}

void chain_read_scripts(struct chain *chain, json_object *report, json_object *thread)
{
    struct chain scripts = {0};

    FOR_EACH_FRAME (frame, thread)
        if (frame.runtime && strcmp(frame.runtime, "javascript") == 0 && !frame.skipped &&
            scripts.count < SIGNED_FRAMES)
            add_frame(&scripts, report, &frame);
    if (scripts.count)
        *chain = scripts;
}

static int compare_links(const void *left, const void *right)
{
    return strcmp(((const struct link *)left)->token, ((const struct link *)right)->token);
}

/* The function in which the stack runs out varies between crashes, but the set of functions that
 * recur does not. */
void chain_read_recursion(struct chain *chain, json_object *report, json_object *thread,
                          size_t first)
{
    unsigned most = 0;
    size_t kept = 0;

    chain_read(chain, report, thread, first, SIZE_MAX);
    for (size_t i = 0; i < chain->count; i++)
        most = MAX(most, chain->links[i].seen);
    if (most >= SEEN_IN_RECURSION) {
        for (size_t i = 0; i < chain->count; i++)
            if (chain->links[i].seen >= MAX(2, most / 8))
                chain->links[kept++] = chain->links[i];
        chain->count = kept;
        qsort(chain->links, kept, sizeof *chain->links, compare_links);
    }
    chain->count = MIN(chain->count, SIGNED_FRAMES);
}

bool chain_find_faulting_function(json_object *report, const struct chain *chain,
                                  struct frame *found)
{
    const char *cause = json_get_text_or(json_get(report, "crash"), "cause", "");

    *found = thread_frame(report_first_thread(report), report_first_fault_index(report));
    return chain->count && chain->links[0].frame.runtime && found->function &&
           frame_is_in_code(found) && cause_is_fault(cause);
}
