/* The C++ exception that std::terminate() was called for, by the Itanium C++ ABI. Pointers to it
 * are on the stack: in the runtime's frames, and in what its unwinder left behind. */
#include "lib/triage/triage.h"

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

enum { DEPTH = 12, MAX_BASES = 16, MAX_NAME_SIZE = 1024, CLASS_SIZE = 8, MAX_REFERENCES = 4096 };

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
    {4, false, 32, 12, 40, 36, 40, 88}, /* Arm with libc++abi, whose class is a number */
    {4, false, 48, 28, 64, 4, 48, 32},
    {4, true, 32, 12, 40, 36, 40, 88},
};

struct thrown {
    uint64_t type, object;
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
    *thrown = (struct thrown){triage_word(triage, header - layout->type), header + layout->size,
                              self, outer};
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

/* A type_info is a pointer to its own class's vtable, then one to its mangled name. */
static const char *type_name(const struct triage *triage, uint64_t type)
{
    const char *name =
        triage_text(triage, triage_word(triage, type + triage->word_size), MAX_NAME_SIZE);
    return !name ? "" : *name == '*' ? name + 1 : name;
}

/* std::runtime_error and std::logic_error hold their text after the vtable pointer. */
static const char *standard_text(const struct triage *triage, struct thrown thrown, int depth)
{
    uint64_t size = triage->word_size;
    const char *name = type_name(triage, thrown.type), *text = NULL;
    const char *kind =
        type_name(triage, triage_word(triage, triage_word(triage, thrown.type) - size));

    if (strcmp(name, "St13runtime_error") == 0 || strcmp(name, "St11logic_error") == 0)
        return triage_text(triage, triage_word(triage, thrown.object + size), MAX_MESSAGE_SIZE);
    if (depth < MAX_BASES && strstr(kind, "__si_class_type_info"))
        return standard_text(
            triage, (struct thrown){triage_word(triage, thrown.type + 2 * size), thrown.object},
            depth + 1);

    uint64_t count = depth < MAX_BASES && strstr(kind, "__vmi_class_type_info")
                         ? triage_number(triage, thrown.type + 2 * size + 4, 4)
                         : 0;
    for (uint64_t i = 0; i < count && i < MAX_BASES && !text; i++) {
        enum { VIRTUAL = 1, OFFSET_SHIFT = 8 };
        uint64_t base = thrown.type + 2 * size + 8 + 2 * size * i,
                 flags = triage_word(triage, base + size);
        /* Each fork counts for more depth, which bounds the whole search. */
        if (!(flags & VIRTUAL))
            text = standard_text(
                triage,
                (struct thrown){triage_word(triage, base), thrown.object + (flags >> OFFSET_SHIFT)},
                depth + 4);
    }
    return text;
}

static void describe_thrown(struct triage *triage, struct thrown thrown)
{
    const char *mangled = type_name(triage, thrown.type);
    char *type = cplus_demangle_v3(mangled, DMGL_ANSI | DMGL_PARAMS | DMGL_TYPES);

    if (!type || !arena_defer(triage->arena, free, type))
        return;
    bool is_string =
        strcmp(mangled, "PKc") == 0 || strncmp(mangled, "NSt7__cxx1112basic_stringIc", 27) == 0;
    const char *text =
        is_string ? triage_text(triage, triage_word(triage, thrown.object), MAX_MESSAGE_SIZE)
                  : standard_text(triage, thrown, 0);
    triage->verdict->detail = type;
    triage->verdict->message = text ? arena_format(triage->arena, "%s: %s", type, text) : type;
}

bool explain_exception(struct triage *triage)
{
    struct thrown thrown;

    if (triage->signal.number != LINUX_SIGABRT ||
        TRIAGE_FIND(triage, DEPTH, "std::terminate", "__terminate", "__cxa_throw", "__cxa_rethrow",
                    "__gxx_personality", "call_terminate") < 0)
        return false;
    if (find_thrown(triage, &thrown))
        describe_thrown(triage, thrown);
    else if (TRIAGE_FIND(triage, DEPTH, "=__cxa_pure_virtual") >= 0)
        return false;
    else if (TRIAGE_FIND(triage, DEPTH, "__cxa_throw", "__cxa_rethrow", "rethrow_exception",
                         "__gxx_personality", "call_terminate") < 0)
        return triage_conclude(triage, "abort", "It called std::terminate().");
    return triage_conclude(triage, "uncaught-exception",
                           "It threw a C++ exception that nothing caught.");
}
