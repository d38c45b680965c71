/* The C++ exception that std::terminate() was called for, by the Itanium C++ ABI. Pointers to it
 * are on the stack: in the runtime's frames, and in what its unwinder left behind. */
#include "lib/triage/calls/call_values.h"
#include "lib/triage/calls/kept_argument.h"
#include "lib/triage/cxx/thrown_object.h"
#include "lib/triage/known_frames.h"

#include <inttypes.h>

enum { DEPTH = 12, MAX_NESTED = 8, CLASS_SIZE = 8, MAX_REFERENCES = 4096 };

/* A __cxa_exception ends with an _Unwind_Exception, and the thrown object follows that. */
static const struct header_layout {
    uint8_t word_size;
    bool class_is_text; /* as in Arm's exception ABI; elsewhere it is a number */
    /* How far before the _Unwind_Exception each field is. The count of references differs between
     * libstdc++ and libc++abi. The struct starts at `type` in the one, `llvm_start` in the other.
     */
    uint8_t type, handlers, gnu_references, llvm_references, llvm_start;
    uint8_t size;
} layouts[] = {
    {8, false, 80, 40, 96, 88, 96, 32},
    {8, false, 80, 40, 88, 88, 96, 32}, /* s390x, where nothing is aligned to 16 */
    {4, false, 32, 12, 40, 36, 40, 88}, /* Arm with libc++abi, whose class is a number */
    {4, false, 48, 28, 64, 4, 48, 32},
    {4, true, 32, 12, 40, 36, 40, 88},
};

struct thrown {
    struct thrown_object object;
    const struct header_layout *layout;
    uint64_t self, outer; /* in the thread's list of the exceptions that it is handling */
};

/* A freed exception keeps its class and its count of handlers, but has no references. */
static bool read_header(const struct triage *triage, const struct header_layout *layout,
                        uint64_t header, struct thrown *thrown)
{
    struct byte_format format = triage->snapshot->space.format;
    uint8_t class[CLASS_SIZE];

    if (!triage_is_writable(triage, header) ||
        memory_read(triage->modules, header, class, CLASS_SIZE) != CLASS_SIZE)
        return false;
    if (!layout->class_is_text)
        bytes_encode(class, CLASS_SIZE, (struct byte_format){.big_endian = true},
                     bytes_decode(class, CLASS_SIZE, format));
    bool is_gnu = memcmp(class, "GNUCC++", 7) == 0, is_rethrown = class[7] == 1;
    if ((!is_gnu && memcmp(class, "CLNGC++", 7) != 0) ||
        !triage_number(triage, header - layout->handlers, 4))
        return false;

    uint64_t self = header - (is_gnu ? layout->type : layout->llvm_start),
             outer = triage_word(triage, header - layout->type + 4 * (uint64_t)format.word_size);
    /* What std::rethrow_exception throws only refers to the original. */
    if (is_rethrown)
        header =
            triage_word(triage, is_gnu ? self : header - layout->llvm_references) - layout->size;
    uint64_t references = is_gnu ? triage_number(triage, header - layout->gnu_references, 4)
                                 : triage_word(triage, header - layout->llvm_references);
    *thrown = (struct thrown){
        {triage_word(triage, header - layout->type), header + layout->size}, layout, self, outer};
    return references && references <= MAX_REFERENCES &&
           !(is_gnu && triage_number(triage, header - layout->gnu_references + 4, 4));
}

static bool find_thrown(const struct triage *triage, struct thrown *thrown)
{
    struct stack_window window = triage_window(triage, DEPTH);
    struct thrown found;

    *thrown = (struct thrown){0};
    for (uint64_t at = window.end - window.end % triage->word_size; at > window.start;
         at -= triage->word_size) {
        uint64_t pointer = triage_word(triage, at - triage->word_size);
        if (pointer % 8 || (pointer >= window.start && pointer < window.end))
            continue;
        /* One thrown in a catch block is the current one, and links to the one being handled. */
        for (const struct header_layout *layout = layouts; layout < layouts + LENGTH(layouts);
             layout++)
            if (layout->word_size == triage->word_size &&
                (read_header(triage, layout, pointer, &found) ||
                 read_header(triage, layout, pointer - layout->size, &found) ||
                 read_header(triage, layout, pointer + layout->type, &found) ||
                 read_header(triage, layout, pointer + layout->llvm_start, &found)) &&
                (!thrown->self || found.outer == thrown->self))
                *thrown = found;
    }
    return thrown->self;
}

/* The size that operator new was asked for, if it is what threw. The part of it that throws is
 * often split off, and then has no name in a stripped library. */
static bool find_requested_size(const struct triage *triage, size_t thrower, uint64_t *size)
{
    /* libc++ throws from a helper. */
    for (size_t i = thrower; i < thrower + 2 && i < triage->frame_count; i++) {
        struct module *module = module_map_find(triage->modules, triage->frames[i].lookup_address);
        uint64_t entry = module ? module_variable(triage->modules, module,
                                                  triage->word_size == 8 ? "_Znwm" : "_Znwj")
                                : 0;
        if (entry && triage_kept_argument(triage, i, entry, size))
            return true;
    }
    return false;
}

static const char *describe_object(const struct triage *triage, struct thrown_object object,
                                   const char *type)
{
    const char *text = thrown_text(triage, object);
    return text && strcmp(text, type) != 0 ? arena_format(triage->arena, "%s: %s", type, text)
                                           : type;
}

/* `thrower` is the frame that threw it, or 0 if that is gone. */
static void describe_thrown(struct triage *triage, struct thrown thrown, size_t thrower)
{
    struct thrown_object object = thrown.object;
    const char *type = thrown_type_name(triage, object), *inner = NULL;
    const char *message = type ? describe_object(triage, object, type) : NULL;
    uint64_t size, nested;

    if (message && thrower && strcmp(type, "std::bad_alloc") == 0 &&
        find_requested_size(triage, thrower, &size))
        message =
            arena_format(triage->arena, "%s: could not allocate %" PRIu64 " bytes", type, size);
    for (int i = 0; message && i < MAX_NESTED && (nested = thrown_nested(triage, object)); i++) {
        object = (struct thrown_object){
            triage_word(triage, nested - thrown.layout->size - thrown.layout->type), nested};
        if (!(inner = thrown_type_name(triage, object)))
            break;
        message = arena_format(triage->arena, "%s\ncaused by %s", message,
                               describe_object(triage, object, inner) ?: inner);
    }
    triage->verdict->message = message;
    triage->verdict->detail =
        inner ? arena_format(triage->arena, "%s caused by %s", type, inner) : type;
}

/* Where the first call from `at` on leads, if it is near and nothing may branch before it; or 0. */
static uint64_t next_callee(const struct triage *triage, uint64_t at)
{
    enum { MAX_BETWEEN = 6 };
    const struct instruction *next;

    for (int i = 0; i < MAX_BETWEEN && (next = code_at(&triage->unwinder->code, at)); i++) {
        if (next->otherwise || !IS_AMONG(next->flow, FLOW_NEXT, FLOW_JUMP))
            return next->flow == FLOW_CALL ? next->target : 0;
        at = next->flow == FLOW_JUMP ? next->target : at + next->size;
    }
    return 0;
}

/* In a stripped static program, std::terminate() is known by its shape: it calls a handler through
 * a pointer, and should that return, it next calls what the handler called to abort. */
static bool is_in_nameless_terminate(const struct triage *triage)
{
    enum { NEAR = 8 };
    uint64_t at;

    for (size_t i = 1; i < NEAR; i++) {
        if (triage_function(triage, i + 1))
            continue;
        const struct instruction *inner = triage_call(triage, i, &at),
                                 *call = triage_call(triage, i + 1, &at);
        if (inner && inner->target && call && !call->target &&
            next_callee(triage, at) == inner->target)
            return true;
    }
    return false;
}

#define FIND(...) TRIAGE_FIND_FUNCTION(triage, DEPTH, LIBRARY_CXX, __VA_ARGS__)

static bool conclude_uncaught(struct triage *triage, const char *why_site_is_gone)
{
    triage->verdict->throw_site_gone = why_site_is_gone;
    if (!why_site_is_gone)
        return triage_conclude(triage, "uncaught-exception",
                               "It threw a C++ exception that nothing caught.");
    return triage_conclude(triage, "uncaught-exception",
                           "It threw a C++ exception. %s, so the stack no longer shows where it "
                           "was thrown.",
                           why_site_is_gone);
}

bool explain_exception(struct triage *triage)
{
    struct thrown thrown;

    if (triage->signal.number != LINUX_SIGABRT || FIND("__cxa_pure_virtual") >= 0)
        return false;
    int throw = FIND("__cxa_throw"), rethrow = FIND("__cxa_rethrow", "std::rethrow_exception");
    bool is_unwinding =
        FIND("__gxx_personality_v0", "__cxa_call_terminate", "__clang_call_terminate") >= 0;

    if (throw < 0 && rethrow < 0 && !is_unwinding &&
        FIND("std::terminate", "__cxxabiv1::__terminate", "std::__terminate") < 0) {
        if (!is_in_nameless_terminate(triage) || !find_thrown(triage, &thrown))
            return false;
        describe_thrown(triage, thrown, 0);
        return conclude_uncaught(triage, NULL);
    }
    if (find_thrown(triage, &thrown))
        describe_thrown(triage, thrown, throw < 0 ? 0 : (size_t) throw +1);
    else if (throw < 0 && rethrow < 0 && !is_unwinding)
        return triage_conclude(triage, "abort", "It called std::terminate().");

    if (throw >= 0)
        return conclude_uncaught(triage, NULL);
    if (rethrow >= 0)
        return conclude_uncaught(triage, "That was caught and thrown again");
    /* A stack that breaks off inside the runtime says nothing of the frames beyond. */
    if (triage->frame_count < DEPTH && triage->crashed->stack->end != INQUEST_STEP_OUTERMOST)
        return conclude_uncaught(triage, NULL);
    return conclude_uncaught(triage, is_unwinding
                                         ? "That unwound to a function that may not throw"
                                         : "That unwound to code that called std::terminate()");
}
