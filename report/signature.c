#include "report/signature.h"

#include "lib/base/known_code.h"
#include "lib/base/table.h"
#include "report/signature_chain.h"
#include "report/signature_title.h"
#include "report/stacks.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <xxhash.h>

enum { MAX_DEADLOCKED = 16, SIGNED_NAMELESS_FRAMES = 12 };

bool cause_is_fault(const char *cause)
{
    static const char *const faults[] = {"null-dereference",  "bad-address",
                                         "divide-by-zero",    "mapped-file-truncated",
                                         "misaligned-access", NULL};
    return text_matches_any(cause, faults);
}

/* If there is a deadlock, an abort or an outside signal is only how a watchdog ended it. */
json_object *report_signed_deadlock(json_object *report)
{
    static const char *const watchdog_causes[] = {"abort", "external-signal", "hang", "deadlock",
                                                  NULL};
    json_object *crash = json_get(report, "crash"), *waits = json_get(crash, "deadlock");
    const char *cause = json_get_text_or(crash, "cause", "");

    return json_count(waits) && text_matches_any(cause, watchdog_causes) ? waits : NULL;
}

static uint64_t hash_on(uint64_t hash, const char *text)
{
    return XXH3_64bits_withSeed(text, strlen(text), hash);
}

static uint64_t hash_chain(uint64_t hash, const struct chain *chain)
{
    for (size_t i = 0; i < chain->count; i++)
        hash = hash_on(hash, chain->links[i].token);
    return hash;
}

static const char *program_name(json_object *report)
{
    return basename(json_get_text_or(json_get(report, "process"), "executable", ""));
}

/* Many programs have a "main" that calls a "run". A short chain is told apart by its outermost
 * source file, and one with no name of the program's own but main, by the program. */
static const char *tie_breaker(json_object *report, const struct chain *chain, bool is_cut)
{
    if (!chain->is_own)
        return program_name(report);
    if (chain->count >= SIGNED_FRAMES)
        return "";
    const char *file = is_cut ? NULL : chain->links[chain->count - 1].frame.file;
    return file                                         ? basename(file)
           : strcmp(chain->links[0].token, "main") == 0 ? program_name(report)
                                                        : "";
}

/* Sums the threads' hashes, since their order varies between crashes. `chain` is set to the same
 * one of them in any order. */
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
            chain_read(&each, report, thread, 0, SIGNED_FRAMES);
            sum += hash_chain(0, &each);
            if (each.count && (!chain->count || hash_chain(0, &each) < hash_chain(0, chain)))
                *chain = each;
        }
    return sum;
}

/* The number of goroutines that wait at each place varies between crashes, so a place counts once.
 * `chain` is left as that of the oldest: most often the main one. */
static uint64_t hash_goroutines(json_object *report, json_object *goroutines, struct chain *chain)
{
    CLEANUP(table_deinit) struct table seen = {0};
    uint64_t sum = 0;
    struct chain each;

    chain->count = 0;
    JSON_FOR_EACH (goroutine, goroutines) {
        chain_read(&each, report, goroutine, 0, SIGNED_FRAMES);
        uint64_t hash = hash_on(hash_chain(0, &each), tie_breaker(report, &each, false));
        hash = hash_on(hash, json_get_text_or(goroutine, "state", ""));
        if (!each.is_own || table_get(&seen, hash) || !table_put(&seen, hash, goroutine))
            continue;
        sum += hash;
        if (!chain->count)
            *chain = each;
    }
    return sum;
}

/* A signal that is sent to a hung Go program lands on an idle thread, whatever the hang. */
static uint64_t hash_idle_program(json_object *report, uint64_t hash, struct chain *chain)
{
    struct chain oldest;
    uint64_t places = hash_goroutines(report, report_goroutines(report), &oldest);

    if (!oldest.count)
        return hash;
    *chain = oldest;
    return hash_on(places, "external-signal");
}

static bool is_nameless(const struct chain *chain)
{
    return !chain->is_own || !chain->links[0].frame.function;
}

/* A detail that is only a file and line is left out, since it changes with every edit. */
static const char *detail_of(json_object *crash)
{
    const char *detail = json_get_text_or(crash, "detail", "");
    return strcmp(detail, json_get_text_or(crash, "location", "")) == 0 ? "" : detail;
}

static uint64_t hash_cause(json_object *report)
{
    json_object *crash = json_get(report, "crash");
    const char *kept = json_get_text(json_get(report, "signature"), "detail_hash");

    return kept && !json_get(crash, "detail")
               ? strtoull(kept, NULL, 16)
               : hash_on(hash_on(SIGNATURE_VERSION, json_get_text_or(crash, "cause", "")),
                         detail_of(crash));
}

static void set_hash(json_object *signature, const char *key, uint64_t hash)
{
    char text[17];

    snprintf(text, sizeof text, "%016" PRIx64, hash);
    json_set_text(signature, key, text);
}

void signature_keep_detail(json_object *signature, json_object *report)
{
    set_hash(signature, "detail_hash", hash_cause(report));
}

/* If the chain is only `main`, the function that it called is hashed too, even if marked as dying:
 * that function may be the bug. */
static uint64_t hash_dying_callee(uint64_t hash, json_object *thread, const struct chain *chain)
{
    char name[MAX_PLAIN_NAME];

    if (chain->count != 1 || !chain->links[0].frame.index)
        return hash;
    struct frame callee = thread_frame(thread, chain->links[0].frame.index - 1);
    if (!callee.dying || !callee.function || strcmp(chain->links[0].token, "main") != 0 ||
        library_of_code(callee.module, callee.file, callee.function) != LIBRARY_NONE)
        return hash;
    plain_name(callee.function, name);
    return hash_on(hash, name);
}

static uint64_t hash_crash(json_object *report, const char *cause, struct chain *chain)
{
    json_object *crash = json_get(report, "crash"), *thread = report_blamed_stack(report);
    size_t first = report_first_fault_index(report);
    const char *detail = detail_of(crash), *location = json_get_text(crash, "location");
    uint64_t hash = hash_cause(report);
    bool is_panic = strcmp(cause, "panic") == 0;
    /* The overrun may or may not have destroyed the callers' frames, so they are not used. */
    bool is_smash = strcmp(cause, "stack-smash") == 0;
    char name[MAX_PLAIN_NAME];
    struct frame faulting;

    if (strcmp(cause, "stack-overflow") == 0)
        chain_read_recursion(chain, report, thread, first);
    else
        chain_read(chain, report, thread, first, is_smash ? 1 : SIGNED_FRAMES);
    /* A stripped program's last words may say where they were raised, in any build. */
    if (is_nameless(chain) && location && (is_panic || (json_get(crash, "detail") && !*detail))) {
        chain->count = 0;
        return hash_on(hash_on(hash, location), program_name(report));
    }
    /* A runtime's own frames say nothing of an error that was made earlier. Its detail does. */
    if (!chain->is_own && location && *detail && json_get_flag(crash, "throw_site_gone")) {
        chain->count = 0;
        return hash;
    }
    /* Without names, a sanitizer's frames cannot be told from the program's, so its location is
     * used. The column is left out, since not every core has it. */
    if (is_nameless(chain) && location && strcmp(cause, "sanitizer-error") == 0) {
        const char *line = strchrnul(location, ':');
        chain->count = 0;
        hash = XXH3_64bits_withSeed(location, (size_t)(strchrnul(line + !!*line, ':') - location),
                                    hash);
        return hash_on(hash, program_name(report));
    }
    /* Without names, a library that is linked in cannot be told from the program that it ended. A
     * panic's detail may be the library's own text. */
    if (is_nameless(chain) && (!*detail || is_panic) &&
        (cause_is_deliberate(cause) || strcmp(cause, "heap-corruption") == 0))
        chain_read(chain, report, thread, first, SIGNED_NAMELESS_FRAMES);
    /* V8 ends every uncaught exception in the same native functions. */
    if (!chain->is_own && strcmp(cause, "uncaught-exception") == 0)
        chain_read_scripts(chain, report, thread);
    /* A server's handlers are often closures of one function, and have no caller of its own. */
    if (chain->count && *closure_number(chain->links))
        hash = hash_on(hash, closure_number(chain->links));
    /* The C library's functions have other names with its debug information than without. */
    if (chain_find_faulting_function(report, chain, &faulting) && faulting.internal) {
        signed_name(&faulting, name);
        hash = hash_on(hash, name);
    }
    hash = hash_dying_callee(hash_chain(hash, chain), thread, chain);
    return hash_on(hash, tie_breaker(report, chain, is_smash));
}

/* The hash of one of several stacks whose order varies, for the caller to sum. `chain` ends as the
 * same one of them in any order. */
static uint64_t hash_side(json_object *report, json_object *stack, size_t depth,
                          struct chain *chain)
{
    struct chain side;

    chain_read(&side, report, stack, 0, depth);
    if (side.count && (!chain->count || hash_chain(0, &side) < hash_chain(0, chain)))
        *chain = side;
    return hash_on(hash_chain(0, &side), tie_breaker(report, &side, false));
}

/* Hashes the sides of a data race or a lock-order inversion, in any order, since either thread may
 * be the one that finds it. A race's callers are left out, since several may race through one
 * function. 0 for any other crash. */
static uint64_t hash_sides(json_object *report, struct chain *chain)
{
    json_object *stacks = report_recorded_stacks(report),
                *other = report_recorded_stack(report, "raced");
    uint64_t sum = 0;

    chain->count = 0;
    if (other)
        return hash_side(report, other, 1, chain) +
               hash_side(report, report_blamed_stack(report), 1, chain);
    JSON_FOR_EACH (stack, stacks)
        if (strcmp(json_get_text_or(stack, "role", ""), "locked") == 0)
            sum += hash_side(report, stack, SIGNED_FRAMES, chain);
    return sum;
}

/* A runtime ran the crashed thread's program, and could not be read. */
static bool has_only_runtime_frames(json_object *report)
{
    json_object *warnings = json_get(report, "warnings");

    JSON_FOR_EACH (warning, warnings)
        if (strcmp(json_get_text_or(warning, "code", ""), "runtime-unread") == 0)
            FOR_EACH_FRAME (frame, report_first_thread(report))
                if (frame.internal)
                    return true;
    return false;
}

void report_sign(json_object *report)
{
    json_object *crash = json_get(report, "crash"), *waits = report_signed_deadlock(report);
    const char *cause = json_get_text_or(crash, "cause", "");
    struct chain chain;
    uint64_t hash;

    if (waits) {
        cause = "deadlock";
        hash = hash_on(hash_deadlock(report, waits, &chain), cause);
    } else if (report_deadlocked_goroutines(report)) {
        hash = hash_on(hash_goroutines(report, report_goroutines(report), &chain), cause);
    } else if ((hash = hash_sides(report, &chain))) {
        hash = hash_on(hash, detail_of(crash));
    } else {
        hash = hash_crash(report, cause, &chain);
        if (!chain.is_own && strcmp(cause, "external-signal") == 0)
            hash = hash_idle_program(report, hash, &chain);
    }

    /* A later release may have put other members there. */
    json_object *signature = json_get(report, "signature");
    if (!json_object_is_type(signature, json_type_object))
        signature = json_set(report, "signature", json_object_new_object());
    json_set_number(signature, "version", SIGNATURE_VERSION);
    set_hash(signature, "hash", hash);
    signature_set_title(signature, report, cause, &chain);
    json_set_flag(signature, "only_runtime_frames", has_only_runtime_frames(report));
    json_object *tokens = json_set(signature, "frames", json_object_new_array());
    for (size_t i = 0; i < chain.count; i++)
        json_append(tokens, json_text(chain.links[i].token));
}
