/* The text that the program gave to its own way of dying, which lib/triage/dying has marked. Text
 * that was made at run time could be any of the program's data, so it is read only as a value in a
 * literal format. */
#include "lib/base/known_libraries.h"
#include "lib/base/text.h"
#include "lib/triage/dying/calls.h"
#include "lib/triage/known_frames.h"
#include "lib/triage/libraries/call_format.h"
#include "lib/triage/libraries/callers.h"
#include "lib/triage/libraries/printed_text.h"
#include "lib/unwind/locator/paths.h"

#include <inttypes.h>
#include <sys/param.h>

enum { MAX_ARGUMENTS = 8 };

/* Finds the arguments that a function passes to others. Bit 0 of each mask is for the first. */
struct use_walk {
    struct walk walk;
    uint64_t last_return_address; /* of the call that the function is in */
    unsigned used_by_last;        /* of that call's arguments */
    unsigned used;
    bool passes_address; /* of an argument on the stack, which is what a va_list is on i386 */
};

/* `sp` is the stack pointer at the call. */
static struct value argument_in(const struct arch *arch, const struct machine *machine,
                                struct value sp, unsigned number)
{
    if (number < arch->argument_register_count)
        return machine->registers[arch->argument_registers[number]];
    sp.offset += arch->stack_arguments_offset +
                 (number - arch->argument_register_count) * arch_word_size(arch);
    return machine_load(machine, sp);
}

static void on_instruction(struct walk *walk, const struct path *path)
{
    struct use_walk *self = (struct use_walk *)walk;
    const struct arch *arch = walk->code->arch;
    const struct instruction *call = code_at(walk->code, path->address);

    if (call->flow != FLOW_CALL)
        return;
    struct callee callee = callee_of(walk->code, call->target);
    struct value entry_sp = value_sum(arch->sp, size_pushed_by_call(arch));
    struct value sp = path->machine.registers[arch->sp];
    unsigned count = arch->argument_register_count ?: MAX_ARGUMENTS;
    unsigned taken = callee.never_returns || callee.is_helper ? 0 : ~0u;
    struct machine entry;

    if (path->address + call->size == self->last_return_address)
        taken = self->used_by_last;
    /* Arguments on the stack are within the function's own frame. Few calls have many there. */
    int64_t room = sp.base == arch->sp ? -sp.offset / arch_word_size(arch) : MAX_ARGUMENTS;
    int64_t on_stack = MIN(MAX(room, 0), arch->argument_register_count ? 1 : MAX_ARGUMENTS);
    machine_init(&entry, arch, true);
    for (unsigned passed = 0; passed < arch->argument_register_count + on_stack; passed++) {
        struct value value = argument_in(arch, &path->machine, sp, passed);
        for (unsigned own = 0; taken >> passed & 1 && own < count; own++) {
            if (value_equal(value, argument_in(arch, &entry, entry_sp, own)))
                self->used |= 1u << own;
            self->passes_address |=
                !arch->argument_register_count &&
                value_equal(value, value_sum(arch->sp, (own + 2) * arch_word_size(arch)));
        }
    }
}

static bool on_call(struct walk *walk, const struct path *path, const struct instruction *call,
                    struct callee callee)
{
    (void)call, (void)callee;
    return path->address != ((struct use_walk *)walk)->last_return_address;
}

static bool on_leave(struct walk *walk, const struct path *path,
                     const struct instruction *instruction, struct value destination)
{
    (void)walk, (void)path, (void)destination;
    return instruction->target;
}

static unsigned used_arguments(struct call_arguments *arguments, unsigned used_by_callee)
{
    struct code *code = &arguments->triage->unwinder->code;
    struct use_walk self = {{code, &UNBOUNDED, on_instruction, on_call, on_leave},
                            arguments->position.in_call ? arguments->position.pc : 0,
                            used_by_callee};
    struct path start = {.address = arguments->entry};

    machine_init(&start.machine, code->arch, true);
    walk_reset(&self.walk);
    walk_from(&self.walk, &start);
    arguments->is_variadic |= self.passes_address;
    return self.used;
}

/* __PRETTY_FUNCTION__, as in "void shop::pay(int) const". */
static bool is_declaration(const char *text)
{
    const char *open = strchr(text, '('), *close = strrchr(text, ')'), *space = strchr(text, ' ');

    return open && close && space && space < open && is_identifier_character(space[-1]) &&
           !strchr(text, '%') && strcspn(text, "=!|+-") > (size_t)(open - text) &&
           (is_identifier_character(open[-1]) || open[-1] == '>') &&
           (!close[1] || text_starts_with(close, ") const") || text_starts_with(close, ") ["));
}

/* Prose has words side by side. An expression has operators between them, except within brackets
 * and quotes, as in `(unsigned long)n > 0 && "no room"`. */
static bool is_expression(const char *text)
{
    bool is_quoted = false, has_operator = false, follows_word = false;
    int depth = 0;

    for (const char *at = text; *at; at++) {
        is_quoted ^= *at == '"';
        depth += is_quoted ? 0 : (*at == '(') - (*at == ')');
        has_operator |= !is_quoted && strchr("=<>!&|([", *at) && (*at != '!' || at[1]);
        if (*at == ' ')
            continue;
        bool is_word = !is_quoted && !depth && is_identifier_character(*at);
        if (is_word && follows_word && at[-1] == ' ')
            return false;
        follows_word = is_word || (!is_quoted && !depth && strchr(":,", *at));
    }
    return has_operator && !depth && !is_quoted;
}

static bool names_function(const char *text, const struct inquest_named_frame *frame)
{
    const char *function = frame->location->function,
               *at = function ? strstr(function, text) : NULL;

    return at && (at == function || at[-1] == ':') && !is_identifier_character(at[strlen(text)]);
}

/* The condition that a check's macro passed along with its place, or NULL. One word alone could be
 * a name or a tag, so it counts only straight before the file, where assert() has it. */
static const char *condition_of(const struct call_arguments *arguments, unsigned first,
                                struct passed_place place, const struct inquest_named_frame *caller)
{
    static const char prefix[] = "assertion failed: ";

    for (unsigned i = first; i <= place.file_argument + 3; i++) {
        const char *text = i == place.file_argument ? NULL : call_literal(arguments, i);
        if (!text || (i && is_declaration(text)) || names_function(text, caller))
            continue;
        /* What follows a format is its values. */
        if (strchr(text, '%') && i > place.file_argument && !strstr(text, " % "))
            return NULL;
        if (strncasecmp(text, prefix, strlen(prefix)) == 0)
            return text + strlen(prefix);
        if (is_expression(text) || (!i && place.file_argument == 1 && !strchr(text, ' ')))
            return text;
        if (strchr(text, ' '))
            return NULL;
    }
    return NULL;
}

/* The first literal of several words, of those that the function hands on. */
static const char *given_text(const struct call_arguments *arguments, unsigned used)
{
    bool has_gaps = false;

    for (unsigned i = 0; i < MAX_ARGUMENTS; i++) {
        const char *text = used >> i & 1 ? call_literal(arguments, i) : NULL;
        if (text && strchr(text, ' ') && !(i && is_declaration(text)))
            return arguments->is_variadic && !arguments->is_clone
                       ? call_format(arguments, i, &has_gaps)
                       : text;
    }
    return NULL;
}

/* The outermost function with a text decides: the inner ones may add a banner of their own. */
static const char *chain_text(const struct triage *triage, const struct inquest_named_frame *first,
                              const struct inquest_named_frame *caller)
{
    const char *text = NULL;
    unsigned used = 0;

    for (size_t index = frame_index(triage, first); index < frame_index(triage, caller); index++) {
        struct call_arguments arguments = call_arguments_read(triage, index);
        used = arguments.entry ? used_arguments(&arguments, used) : 0;
        text = given_text(&arguments, used) ?: text;
    }
    return text;
}

/* Of a function that may have been inlined or cloned, or have left by a tail call. */
static struct call_arguments arguments_of(const struct triage *triage,
                                          const struct inquest_named_frame *frame)
{
    size_t index = frame_index(triage, frame);
    struct call_arguments arguments = {triage, index, .is_gone = true}, unknown = arguments;

    if (frame->kind == INQUEST_FRAME_TAIL_CALL)
        return frame[1].kind == INQUEST_FRAME_TAIL_CALL
                   ? unknown
                   : call_arguments_as_passed(triage, index - 1);
    if (frame->kind == INQUEST_FRAME_MACHINE)
        arguments = call_arguments_read(triage, index);
    if (arguments.is_clone)
        arguments = unknown;
    arguments.named = frame;
    return arguments;
}

/* The arguments by which `frame`, the outermost of the way of dying, was told of the crash. */
static struct call_arguments told_arguments(const struct triage *triage,
                                            const struct inquest_named_frame *frame)
{
    struct call_arguments arguments = arguments_of(triage, frame);

    /* Without DWARF, a function that has left by a tail call has no frame. Nor does the DWARF of a
     * clone always say where its arguments went. */
    if (frame->kind == INQUEST_FRAME_MACHINE && !arguments.is_direct &&
        frame[1].kind != INQUEST_FRAME_TAIL_CALL && !call_place(&arguments, frame[1].location).file)
        return call_arguments_as_passed(triage, frame_index(triage, frame));
    return arguments;
}

/* Sets the location, and the detail, if the arguments from `first` on hold them. */
static void read_check(struct triage *triage, const struct call_arguments *arguments,
                       unsigned first, const struct inquest_named_frame *caller)
{
    struct passed_place place = call_place(arguments, caller->location);

    if (!place.file)
        return;
    triage->verdict->location = arena_format(triage->arena, "%s:%" PRIu32, place.file, place.line);
    triage->verdict->detail = condition_of(arguments, first, place, caller);
}

void add_own_last_words(struct triage *triage)
{
    struct inquest_verdict *verdict = triage->verdict;
    const struct inquest_named_frame *first = frame_outside(triage, 0, LIBRARY_C),
                                     *caller = triage->crashed->named + verdict->dying_frames;
    struct printed_text printed = {0};

    if (!first || frame_library(triage, first) != LIBRARY_NONE)
        return;
    if (first > triage->crashed->named &&
        function_is_among(first[-1].location->function, signal_senders))
        printed = text_printed_before_abort(triage, frame_index(triage, first));
    if (caller > first) {
        struct call_arguments told = told_arguments(triage, caller - 1);
        verdict->message = chain_text(triage, first, caller);
        read_check(triage, &told, 0, caller);
        /* The compiler may have put the arguments into the function's code. */
        if (!verdict->location && printed.text && caller == first + 1)
            read_check(triage, &printed.arguments, printed.first_value, caller);
    }
    verdict->message = verdict->message ?: verdict->detail ?: printed.text;
    if (verdict->detail)
        triage_conclude(triage, "assertion", "One of the program's own checks failed.");
    else if (verdict->message && triage->signal.number == LINUX_SIGABRT)
        triage_conclude(triage, "abort", "It reported a fatal error, and aborted.");
}
