#include "report/signature.h"

#include "report/function_name.h"
#include "report/runtime_code.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <xxhash.h>

enum { SIGNED_FRAMES = 3, MAX_NAMES = 24, MAX_DEADLOCKED = 16, SEEN_IN_RECURSION = 3 };

/* The distinct functions of a stack, innermost first. */
struct chain {
    struct link {
        char token[MAX_PLAIN_NAME]; /* a plain name, or a build-id and an offset */
        struct frame frame;
        unsigned seen;
    } links[MAX_NAMES];
    size_t count;
};

static void add_frame(struct chain *chain, json_object *report, const struct frame *frame,
                      bool by_name)
{
    const char *function = by_name ? frame->function : NULL;
    struct link link = {.frame = *frame, .seen = 1};

    if (function)
        plain_name(function, link.token);
    else
        snprintf(link.token, sizeof link.token, "%s+%s",
                 json_get_text_or(frame_module(frame, report), "build_id", basename(frame->module)),
                 address_to_hex(frame->offset).text);
    for (size_t i = 0; i < chain->count; i++)
        if (strcmp(chain->links[i].token, link.token) == 0) {
            chain->links[i].seen++;
            return;
        }
    if (chain->count < MAX_NAMES)
        chain->links[chain->count++] = link;
}

/* The program's own frames, from the first fault outward. Failing any, the runtime's, by offset:
 * their names would depend on what debug information is installed. */
static void read_chain(struct chain *chain, json_object *report, json_object *thread, size_t first,
                       bool whole)
{
    chain->count = 0;
    for (int pass = 0; pass < 2 && !chain->count; pass++)
        FOR_EACH_FRAME (frame, thread) {
            if (frame.index < first)
                continue;
            if ((frame_is_guess(&frame) && chain->count) ||
                (whole ? frame.folded != 0 : chain->count == SIGNED_FRAMES))
                break;
            if (frame_is_in_code(&frame) && (pass || !frame_is_runtime(&frame)))
                add_frame(chain, report, &frame, !pass);
        }
}

static int compare_links(const void *left, const void *right)
{
    return strcmp(((const struct link *)left)->token, ((const struct link *)right)->token);
}

/* Where in a recursion the stack runs out is chance. What recurses is not. */
static void keep_recursion(struct chain *chain)
{
    unsigned most = 0;
    size_t kept = 0;

    for (size_t i = 0; i < chain->count; i++)
        most = MAX(most, chain->links[i].seen);
    if (most < SEEN_IN_RECURSION)
        return;
    for (size_t i = 0; i < chain->count; i++)
        if (chain->links[i].seen >= MAX(2, most / 8))
            chain->links[kept++] = chain->links[i];
    chain->count = kept;
    qsort(chain->links, kept, sizeof *chain->links, compare_links);
}

static uint64_t hash_on(uint64_t hash, const char *text)
{
    return XXH3_64bits_withSeed(text, strlen(text), hash);
}

static uint64_t hash_chain(uint64_t hash, const struct chain *chain)
{
    for (size_t i = 0; i < MIN(chain->count, SIGNED_FRAMES); i++)
        hash = hash_on(hash, chain->links[i].token);
    return hash;
}

/* Many programs have a "main" that calls a "run". A short chain is told apart by its outermost
 * source file, and one with no name of the program's own but main, by the program. */
static const char *tie_breaker(json_object *report, const struct chain *chain, bool is_cut)
{
    const struct frame *outermost = chain->count ? &chain->links[chain->count - 1].frame : NULL;
    const char *file = is_cut || !outermost ? NULL : outermost->file;
    bool is_own = outermost && !frame_is_runtime(outermost);

    if (is_own &&
        (chain->count >= SIGNED_FRAMES || (!file && strcmp(chain->links[0].token, "main") != 0)))
        return "";
    return basename(
        is_own && file ? file : json_get_text_or(json_get(report, "process"), "executable", ""));
}

/* A sum, since the order of threads is chance. `chain` is left as one of them, whatever the order.
 */
static uint64_t hash_deadlock(json_object *report, json_object *waits, struct chain *chain)
{
    json_object *threads = json_get(report, "threads");
    uint64_t sum = 0;
    struct chain each;

    chain->count = 0;
    for (size_t i = 0; i < MIN(json_count(waits), MAX_DEADLOCKED); i++)
        JSON_FOR_EACH (thread, threads) {
            if (json_get_number(thread, "tid") !=
                json_get_number(json_object_array_get_idx(waits, i), "tid"))
                continue;
            read_chain(&each, report, thread, 0, false);
            sum += hash_chain(0, &each);
            if (each.count && (!chain->count || hash_chain(0, &each) < hash_chain(0, chain)))
                *chain = each;
        }
    return sum;
}

static void set_title(json_object *signature, const char *cause, const struct chain *chain)
{
    const struct frame *frame = chain->count ? &chain->links[0].frame : &(struct frame){0};
    /* Before the name, where cutting a long title cannot lose it. */
    const char *link = frame_is_guess(frame) ? ", at a guess in"
                       : frame->same_code_as ? ", perhaps in"
                                             : " in";
    char title[2 * MAX_PLAIN_NAME];

    if (strcmp(cause, "none") == 0)
        snprintf(title, sizeof title, "no crash");
    else if (!chain->count)
        snprintf(title, sizeof title, "%s", cause);
    else if (frame->function && !frame_is_runtime(frame))
        snprintf(title, sizeof title, "%s%s %s", cause, link, chain->links[0].token);
    else
        snprintf(title, sizeof title, "%s%s %s+%s", cause, link, basename(frame->module ?: ""),
                 address_to_hex(frame->offset).text);
    json_set_text(signature, "title", title);
}

void report_sign(json_object *report)
{
    json_object *crash = json_get(report, "crash"), *waits = json_get(crash, "deadlock");
    const char *cause = json_get_text_or(crash, "cause", "");
    bool is_overflow = strcmp(cause, "stack-overflow") == 0;
    /* With a deadlock, an abort or a signal from outside is only the watchdog's doing. */
    bool is_deadlock = json_count(waits) && strstr("abort external-signal hang deadlock", cause);
    char text[17];
    struct chain chain;
    uint64_t hash;

    if (is_deadlock) {
        cause = "deadlock";
        hash = hash_on(hash_deadlock(report, waits, &chain), cause);
    } else {
        read_chain(&chain, report, report_first_thread(report), report_first_fault_index(report),
                   is_overflow);
        hash = hash_on(hash_on(SIGNATURE_VERSION, cause), json_get_text_or(crash, "detail", ""));
        if (is_overflow)
            keep_recursion(&chain);
        /* Whether the overrun reached the callers' frames is chance too. */
        bool is_smash = strcmp(cause, "stack-smash") == 0;
        if (is_smash)
            chain.count = MIN(chain.count, 1);
        hash = hash_on(hash_chain(hash, &chain), tie_breaker(report, &chain, is_smash));
    }
    snprintf(text, sizeof text, "%016" PRIx64, hash);

    /* A later release may have put other members there. */
    json_object *signature = json_get(report, "signature");
    if (!json_object_is_type(signature, json_type_object))
        signature = json_set(report, "signature", json_object_new_object());
    json_set_number(signature, "version", SIGNATURE_VERSION);
    json_set_text(signature, "hash", text);
    set_title(signature, cause, &chain);
    json_object *tokens = json_set(signature, "frames", json_object_new_array());
    for (size_t i = 0; i < MIN(chain.count, SIGNED_FRAMES); i++)
        json_append(tokens, json_text(chain.links[i].token));
}
