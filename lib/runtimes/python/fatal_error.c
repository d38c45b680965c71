/* Py_FatalError() keeps no copy of what it prints, so its message is taken from the arguments of
 * the calls that are still on the stack. */
#include "lib/runtimes/python/reader.h"

#include "lib/triage/known_frames.h"
#include "lib/triage/libraries/call_format.h"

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
        for (const struct fatal_call *entry = entries; entry < entries + LENGTH(entries); entry++) {
            if (!function || !function_is(function, entry->function))
                continue;
            read_message(triage, index, entry);
            if (!triage->verdict->message)
                read_message(triage, index - 1, python->layout.minor > 8 ? &printer : &old_printer);
            return triage_conclude(triage, "abort", "Python reported a fatal error.");
        }
    }
    return false;
}
