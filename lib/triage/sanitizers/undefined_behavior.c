/* A failed check of UndefinedBehaviorSanitizer, which either calls a handler or traps. */
#include "lib/triage/calls/call_arguments.h"
#include "lib/triage/known_frames.h"
#include "lib/triage/sanitizers/printed_stack.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>

enum { DEPTH = 16 };

/* In the order of the numbers that clang puts in its traps. */
static const struct check {
    const char *name; /* as in the name of its handler */
    const char *fault;
} checks[] = {
    {"add_overflow", "an addition that overflows"},
    {"builtin_unreachable", "a call to __builtin_unreachable()"},
    {"cfi_check_fail", "a call or a cast that breaks control-flow integrity"},
    {"divrem_overflow", "a division by zero, or one that overflows"},
    {"dynamic_type_cache_miss", "an object of the wrong dynamic type"},
    {"float_cast_overflow", "a conversion of a floating-point number that does not fit"},
    {"function_type_mismatch", "a call through a pointer of the wrong type"},
    {"implicit_conversion", "an implicit conversion that changes a value"},
    {"invalid_builtin", "an invalid argument to a builtin function"},
    {"invalid_objc_cast", "an invalid Objective-C cast"},
    {"load_invalid_value", "a bool or an enum with an invalid value"},
    {"missing_return", "a function that ends without returning a value"},
    {"mul_overflow", "a multiplication that overflows"},
    {"negate_overflow", "a negation that overflows"},
    {"nullability_arg", "a null argument that is declared _Nonnull"},
    {"nullability_return", "a null result that is declared _Nonnull"},
    {"nonnull_arg", "a null argument that is declared never to be null"},
    {"nonnull_return", "a null result that is declared never to be null"},
    {"out_of_bounds", "an index out of bounds"},
    {"pointer_overflow", "pointer arithmetic that overflows"},
    {"shift_out_of_bounds", "a shift out of range"},
    {"sub_overflow", "a subtraction that overflows"},
    {"type_mismatch", "a pointer that is null, misaligned or to too small an object"},
    {"alignment_assumption", "a false assumption of alignment"},
    {"vla_bound_not_positive", "an array whose size is not positive"},
};

/* What the runtime prints for each, by which it is known when its handler has no name. */
static const struct {
    const char *pattern, *check;
} printed_checks[] = {
    {"*integer overflow: * + *", "add_overflow"},
    {"*integer overflow: * - *", "sub_overflow"},
    {"*integer overflow: *", "mul_overflow"},
    {"negation of *", "negate_overflow"},
    {"division *", "divrem_overflow"},
    {"*shift *", "shift_out_of_bounds"},
    {"index * out of bounds*", "out_of_bounds"},
    {"*an unreachable program point*", "builtin_unreachable"},
    {"*the end of a value-returning function*", "missing_return"},
    {"variable length array bound *", "vla_bound_not_positive"},
    {"*outside the range of representable values*", "float_cast_overflow"},
    {"load of value *", "load_invalid_value"},
    {"implicit conversion *", "implicit_conversion"},
    {"passing zero to *", "invalid_builtin"},
    {"null pointer passed as argument *", "nonnull_arg"},
    {"null pointer returned *", "nonnull_return"},
    {"call to function * through pointer to incorrect *", "function_type_mismatch"},
    {"control flow integrity *", "cfi_check_fail"},
    {"assumption of * alignment *", "alignment_assumption"},
    {"* which does not point to an object of type *", "dynamic_type_cache_miss"},
    {"applying * offset *", "pointer_overflow"},
    {"* overflowed to *", "pointer_overflow"},
    {"* null pointer of type *", "type_mismatch"},
    {"* misaligned address *", "type_mismatch"},
    {"* with insufficient space *", "type_mismatch"},
};

/* The runtime's Diag on a 64-bit machine: a source location, a format such as "shift exponent %0 is
 * negative", and its arguments. The rendered text is freed before the abort. */
enum {
    DIAG_FILE = 8,
    DIAG_LINE = 16,
    DIAG_LEVEL = 40,
    DIAG_FORMAT = 48,
    DIAG_ARGUMENTS = 64,
    ARGUMENT_SIZE = 32,
    ARGUMENT_VALUE = 16,
    MAX_ARGUMENTS = 8,
    DIAG_COUNT = DIAG_ARGUMENTS + MAX_ARGUMENTS * ARGUMENT_SIZE,
};
enum { LOCATION_IN_SOURCE = 1 };
enum { TEXT, TYPE_NAME, UNSIGNED, SIGNED, FLOAT, POINTER };

/* NULL for a float, or a number of over 64 bits. */
static const char *argument_text(const struct triage *triage, uint64_t argument)
{
    uint64_t value = triage_word(triage, argument + ARGUMENT_VALUE),
             high = triage_word(triage, argument + ARGUMENT_VALUE + 8);

    switch (triage_number(triage, argument, 4)) {
    case TEXT:
        return triage_is_writable(triage, value) && !module_map_find(triage->modules, value)
                   ? NULL
                   : triage_text(triage, value, MAX_MESSAGE_SIZE);
    case UNSIGNED:
        return high ? NULL : arena_format(triage->arena, "%" PRIu64, value);
    case SIGNED:
        return high != -(value >> 63) ? NULL
                                      : arena_format(triage->arena, "%" PRId64, (int64_t)value);
    case POINTER:
        return arena_format(triage->arena, "0x%012" PRIx64, value);
    default:
        return NULL;
    }
}

static const char *render(const struct triage *triage, uint64_t diag, const char *format)
{
    uint64_t count = triage_number(triage, diag + DIAG_COUNT, 4), used = 0;
    const char *text = "", *mark;

    while (text && count <= MAX_ARGUMENTS && (mark = strchr(format, '%'))) {
        uint64_t index = (uint64_t)(mark[1] - '0');
        const char *value =
            index < count && used++ < MAX_ARGUMENTS
                ? argument_text(triage, diag + DIAG_ARGUMENTS + index * ARGUMENT_SIZE)
                : NULL;
        text = value ? arena_format(triage->arena, "%s%.*s%s", text, (int)(mark - format), format,
                                    value)
                     : NULL;
        format = mark + 2;
    }
    return text && count <= MAX_ARGUMENTS ? arena_format(triage->arena, "%s%s", text, format)
                                          : NULL;
}

/* An error that the program survived may have left a Diag too, but for another line. */
static bool may_be_at_line(const struct triage *triage, size_t caller, uint64_t line)
{
    bool has_line = false;

    for (size_t i = 0; i < triage->crashed->count; i++) {
        const struct inquest_named_frame *frame = &triage->crashed->named[i];
        if (frame->machine == &triage->frames[caller] && frame->location->line == line)
            return true;
        has_line |= frame->machine == &triage->frames[caller] && frame->location->line;
    }
    return !has_line;
}

/* It is in the frame of the function that reported, which may have returned since. */
static void read_diag(struct triage *triage, size_t handler)
{
    struct stack_window window = triage_window(triage, handler + 1);
    const struct module *runtime = module_map_find(triage->modules, triage->frames[handler].pc);

    for (uint64_t diag = window.end - window.end % 16; diag > window.start; diag -= 16) {
        uint64_t format = triage_word(triage, diag + DIAG_FORMAT),
                 line = triage_number(triage, diag + DIAG_LINE, 4),
                 column = triage_number(triage, diag + DIAG_LINE + 4, 4);
        if (triage_number(triage, diag, 4) != LOCATION_IN_SOURCE ||
            triage_number(triage, diag + DIAG_LEVEL, 4) ||
            module_map_find(triage->modules, format) != runtime ||
            !may_be_at_line(triage, handler + 1, line))
            continue;
        const char *file = triage_text(triage, triage_word(triage, diag + DIAG_FILE), PATH_MAX),
                   *text = triage_text(triage, format, MAX_MESSAGE_SIZE);
        if (!file || !text || !strchr(text, ' ') || !(text = render(triage, diag, text)))
            continue;
        triage->verdict->location =
            arena_format(triage->arena, "%s:%" PRIu64 ":%" PRIu64, file, line, column);
        triage->verdict->message =
            arena_format(triage->arena, "%s:%" PRIu64 ":%" PRIu64 ": runtime error: %s", file, line,
                         column, text);
        return;
    }
}

/* A handler's first argument starts with a file and a line. Reporting sets the column to all ones.
 */
static const char *reported_line(const struct triage *triage, size_t handler)
{
    struct call_arguments arguments = call_arguments_read(triage, handler);
    uint64_t data, word = triage->word_size;

    if (!call_argument(&arguments, 0, &data) ||
        triage_number(triage, data + word + 4, 4) != UINT32_MAX)
        return NULL;
    const char *file = triage_text(triage, triage_word(triage, data), PATH_MAX);
    return file ? arena_format(triage->arena, "%s:%" PRIu64, file,
                               triage_number(triage, data + word, 4))
                : NULL;
}

/* Newer runtimes print from a buffer on the stack, and leave pointers to it. */
static const char *printed_line(const struct triage *triage, size_t handler, const char *place)
{
    struct stack_window window = triage_window(triage, handler);
    size_t length = strlen(place);

    for (uint64_t at = window.end; at > window.start; at -= triage->word_size) {
        uint64_t pointer = triage_word(triage, at);
        const char *text = pointer >= window.start && pointer < window.end
                               ? triage_text(triage, pointer, MAX_MESSAGE_SIZE)
                               : NULL;
        if (text && strncmp(text, place, length) == 0 &&
            fnmatch(":*: runtime error: *", text + length, 0) == 0 &&
            triage_number(triage, pointer + strlen(text), 1) == '\n')
            return text;
    }
    return NULL;
}

static void read_last_words(struct triage *triage, size_t handler)
{
    struct inquest_verdict *verdict = triage->verdict;

    if (triage->word_size == 8 && !triage->snapshot->space.format.big_endian)
        read_diag(triage, handler);
    if (!verdict->message && (verdict->location = reported_line(triage, handler)))
        verdict->message = printed_line(triage, handler, verdict->location);
}

static const struct check *check_by_handler(struct triage *triage)
{
    int handler = TRIAGE_FIND_FUNCTION(triage, DEPTH, LIBRARY_SANITIZER, "__ubsan_handle_*",
                                       "__ubsan::__ubsan_handle_*");
    char name[64];

    for (const struct check *check = checks; handler >= 0 && check < checks + LENGTH(checks);
         check++) {
        snprintf(name, sizeof name, "*__ubsan_handle_%s*", check->name);
        if (TRIAGE_FIND_FUNCTION(triage, DEPTH, LIBRARY_SANITIZER, name) != handler)
            continue;
        if (!triage->verdict->message)
            read_last_words(triage, (size_t)handler);
        sanitizer_claim_frames(triage, (size_t)handler + 1);
        return check;
    }
    return NULL;
}

/* "file.c:3:9: runtime error: division by zero" */
static const struct check *check_by_finding(struct triage *triage)
{
    static const struct check unknown = {"undefined_behavior", "undefined behavior"};
    static const char mark[] = ": runtime error: ";
    const char *finding = triage->snapshot->finding ?: "", *words;
    char line[MAX_PRINTED_LINE];

    if (!sanitizer_next_line(&finding, line) || !(words = strstr(line, mark)))
        return NULL;
    triage->verdict->message = arena_string(triage->arena, line);
    if (fnmatch("*:[0-9]*: runtime error: *", line, 0) == 0)
        triage->verdict->location = arena_copy(triage->arena, line, (size_t)(words - line));
    const struct check *check = check_by_handler(triage);
    for (size_t i = 0; i < LENGTH(printed_checks) && !check; i++)
        for (size_t j = 0; j < LENGTH(checks); j++)
            if (strcmp(checks[j].name, printed_checks[i].check) == 0 &&
                fnmatch(printed_checks[i].pattern, words + strlen(mark), 0) == 0)
                check = &checks[j];
    return check ?: &unknown;
}

static const struct check *check_by_trap(const struct triage *triage)
{
    const struct arch *arch = triage->unwinder->arch;
    uint8_t bytes[8] = {0};

    memory_read(triage->modules, triage->frames->pc, bytes, sizeof bytes);
    uint64_t code = bytes_decode(bytes, sizeof bytes, (struct byte_format){0});
    for (const struct numbered_trap *trap = arch->numbered_traps;
         trap < arch->numbered_traps + LENGTH(arch->numbered_traps); trap++)
        if (trap->mask && (code & trap->mask) == trap->value) {
            uint64_t number = trap->number_mask
                                  ? (code & trap->number_mask) >> __builtin_ctzll(trap->number_mask)
                                  : 0;
            return number < LENGTH(checks) ? &checks[number] : NULL;
        }
    return NULL;
}

bool explain_undefined_behavior(struct triage *triage)
{
    bool is_trap = IS_AMONG((unsigned)triage->signal.number, LINUX_SIGILL, LINUX_SIGTRAP);
    const struct check *check = is_trap                                  ? check_by_trap(triage)
                                : triage->signal.number == LINUX_SIGABRT ? check_by_handler(triage)
                                : !triage->signal.number                 ? check_by_finding(triage)
                                                                         : NULL;
    if (!check)
        return false;
    char *kind = arena_string(triage->arena, check->name);
    for (char *at = kind; at && (at = strchr(at, '_'));)
        *at = '-';
    triage->verdict->detail = kind;
    const char *location = triage->verdict->location;
    return triage_conclude(triage, "sanitizer-error", "UndefinedBehaviorSanitizer found %s%s%s.",
                           check->fault, location ? ", at " : "", location ?: "");
}
