/* The text that the program gave to a fatal() of its own: a function that cannot return, and that
 * hands a literal on to another function on its way to abort(). Text that was made at run time
 * could be any of the program's data, so it is read only as a value in a literal format. */
#include "lib/triage/libraries/call_format.h"
#include "lib/triage/libraries/callers.h"
#include "lib/triage/libraries/text_place.h"
#include "lib/unwind/locator/paths.h"

#include <sys/param.h>

enum { MAX_CHAIN = 8, MAX_ARGUMENTS = 8 };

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
                            arguments->position.pc,
                            used_by_callee};
    struct path start = {.address = arguments->entry};

    machine_init(&start.machine, code->arch, true);
    walk_reset(&self.walk);
    walk_from(&self.walk, &start);
    arguments->is_variadic |= self.passes_address;
    return self.used;
}

static const char *literal_argument(const struct call_arguments *arguments, unsigned number)
{
    const struct triage *triage = arguments->triage;
    uint64_t address;

    if (!call_argument(arguments, number, &address) || triage_is_writable(triage, address) ||
        !module_map_find(triage->modules, address))
        return NULL;
    return triage_text(triage, address, MAX_MESSAGE_SIZE);
}

static bool is_source_file(const struct triage *triage, const char *text)
{
    return text_match(triage, text, "^[^ ]+\\.(c|cc|cpp|cxx|h|hh|hpp|hxx|inc|y|l)$");
}

/* The first literal of several words; or one word with a source file after it, as a check's macro
 * passes its condition. A single word alone could be a name or a tag. */
static const char *given_text(const struct call_arguments *arguments, unsigned used)
{
    const struct triage *triage = arguments->triage;
    const char *literals[MAX_ARGUMENTS + 1] = {0};
    bool has_gaps = false;

    for (unsigned i = 0; i < MAX_ARGUMENTS; i++)
        literals[i] = used >> i & 1 ? literal_argument(arguments, i) : NULL;
    if (literals[0] && literals[1] && is_source_file(triage, literals[1]))
        return literals[0];
    for (unsigned i = 0; i < MAX_ARGUMENTS; i++) {
        /* __PRETTY_FUNCTION__ has several words too. */
        if (!literals[i] || !strchr(literals[i], ' ') ||
            (i && text_match(triage, literals[i],
                             "^[^%]+ [*&]*[[:alnum:]_:~<>]+\\([^%]*\\)( const)?( \\[.*])?$")))
            continue;
        return arguments->is_variadic && !arguments->is_clone ? call_format(arguments, i, &has_gaps)
                                                              : literals[i];
    }
    return NULL;
}

/* The outermost function with a text decides: the inner ones may add a banner of their own. */
bool explain_own_fatal(struct triage *triage)
{
    struct code *code = &triage->unwinder->code;
    const struct inquest_named_frame *raiser = frame_outside(triage, 0, LIBRARY_C);
    unsigned used = 0;

    if (triage->signal.number != LINUX_SIGABRT || !raiser)
        return false;
    size_t first = (size_t)(raiser->machine - triage->frames);
    for (size_t index = first; index < first + MAX_CHAIN && index < triage->frame_count; index++) {
        struct call_arguments arguments = call_arguments_read(triage, index);
        if (!arguments.entry || !callee_of(code, arguments.entry).never_returns)
            break;
        used = used_arguments(&arguments, used);
        triage->verdict->message = given_text(&arguments, used) ?: triage->verdict->message;
    }
    return triage->verdict->message &&
           triage_conclude(triage, "abort", "It reported a fatal error, and called abort().");
}
