/* Py_FatalError() keeps no copy of what it prints, so its message is taken from the arguments of
 * the calls that are still on the stack. */
#include "lib/runtimes/python/reader.h"

#include "lib/triage/calls/call_format.h"
#include "lib/triage/known_frames.h"

#include <sys/param.h>

enum { DEPTH = 8, NO_ARGUMENT = 8 };

/* The numbers of the arguments that name the function that gave up, and that say why. */
struct fatal_call {
    const char *function;
    unsigned prefix, message;
    bool is_format;
};

static const struct fatal_call entries[] = {
    {"Py_FatalError", NO_ARGUMENT, 0},
    {"_Py_FatalErrorFunc", 0, 1},
    {"_Py_FatalErrorFormat", 0, 1, .is_format = true},
};

/* Those all call this one, which has no name in a stripped interpreter. */
static const struct fatal_call printer = {.prefix = 2, .message = 3},
                               old_printer = {.prefix = 0, .message = 1};

static const char *argument_text(const struct call_arguments *arguments, unsigned number)
{
    uint64_t pointer;

    return number != NO_ARGUMENT && call_argument(arguments, number, &pointer)
               ? triage_text(arguments->triage, pointer, MAX_MESSAGE_SIZE)
               : NULL;
}

static void read_message(struct triage *triage, size_t index, const struct fatal_call *call)
{
    struct call_arguments arguments = call_arguments_read(triage, index);
    bool has_gaps;

    arguments.named = triage_named_frame(triage, index);
    const char *prefix = argument_text(&arguments, call->prefix),
               *text = call->is_format ? call_format(&arguments, call->message, &has_gaps)
                                       : argument_text(&arguments, call->message);
    if (text)
        triage->verdict->message =
            arena_format(triage->arena, "%s%s%s", prefix ?: "", prefix ? ": " : "", text);
}

/* A call through ctypes leaves no instruction that sets the argument. But the frames that made it
 * still point to the contents of the bytes object that was passed. */
static const char *only_bytes_passed(const struct python *python, const struct triage *triage,
                                     size_t caller)
{
    enum { FOREIGN_CALL_FRAMES = 4, MAX_SEARCHED = 4096 };
    uint64_t found = 0;

    if (caller + FOREIGN_CALL_FRAMES >= triage->frame_count ||
        !triage_named_frame(triage, caller)->is_internal ||
        triage_named_frame(triage, caller)->module == &python->module->info)
        return NULL;
    uint64_t start = triage->frames[caller].sp,
             end = MIN(triage->frames[caller + FOREIGN_CALL_FRAMES].sp, start + MAX_SEARCHED);
    for (uint64_t slot = start; slot < end; slot += triage->word_size) {
        uint64_t pointer = triage_word(triage, slot);
        if (pointer == found ||
            !python_object_is(python, pointer - python->layout.offsets[BYTES_DATA], "bytes") ||
            !triage_text(triage, pointer, MAX_MESSAGE_SIZE))
            continue;
        if (found)
            return NULL;
        found = pointer;
    }
    return found ? triage_text(triage, found, MAX_MESSAGE_SIZE) : NULL;
}

static bool explain_call(const struct python *python, struct triage *triage, size_t index,
                         const struct fatal_call *entry)
{
    struct inquest_verdict *verdict = triage->verdict;

    read_message(triage, index, entry);
    if (!verdict->message)
        read_message(triage, index - 1, python->layout.minor > 8 ? &printer : &old_printer);
    bool is_inferred = !verdict->message && entry->prefix == NO_ARGUMENT &&
                       (verdict->message = only_bytes_passed(python, triage, index + 1));
    return triage_conclude(triage, "abort", "Python reported a fatal error%s.",
                           is_inferred ? ", probably with this text, which the call points to"
                                       : "");
}

bool python_explain_fatal_error(struct runtime *runtime, struct triage *triage)
{
    const struct python *python = (const struct python *)runtime;

    if (triage->signal.number != LINUX_SIGABRT || python->stage != PYTHON_OPEN)
        return false;
    for (size_t index = 1; index < DEPTH && index < triage->frame_count; index++) {
        const char *function = triage_function(triage, index);
        if (module_map_find(triage->modules, triage->frames[index].lookup_address) !=
            python->module)
            continue;
        for (const struct fatal_call *entry = entries; entry < entries + LENGTH(entries); entry++)
            if (function && function_is(function, entry->function))
                return explain_call(python, triage, index, entry);
    }
    return false;
}
