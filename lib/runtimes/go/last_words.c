/* What the runtime printed as it ended. The text itself is not kept, so it is made again from the
 * panics' values, or from the argument of the function that reported a fatal error. */
#include "lib/runtimes/go/go.h"

#include "lib/base/known_code.h"

#include <inttypes.h>
#include <sys/param.h>

/* Kinds of types. */
enum { BOOLEAN = 1, FIRST_SIGNED = 2, FIRST_UNSIGNED = 7, LAST_UNSIGNED = 12, STRING = 24 };
enum { MAX_PANICS = 8, MAX_FATAL_FRAME_SIZE = 256 };

static const char *read_string(struct go *go, struct triage *triage, uint64_t address)
{
    uint64_t length = triage_word(triage, address + go->word_size);
    return length ? triage_text(triage, triage_word(triage, address), length) : NULL;
}

/* By now the runtime has replaced an error, or a value with a String method, by its text. */
static const char *describe_value(struct go *go, struct triage *triage, uint64_t address)
{
    uint64_t descriptor = triage_word(triage, address),
             data = triage_word(triage, address + go->word_size);
    struct go_type type = go_read_type(go, descriptor);
    const char *text = NULL;

    if (!descriptor)
        return "nil";
    if (type.kind == STRING) {
        text = triage_word(triage, data + go->word_size) ? read_string(go, triage, data) : "";
    } else if (type.kind >= BOOLEAN && type.kind <= LAST_UNSIGNED && type.size - 1 < 8) {
        uint64_t number = triage_number(triage, data, type.size);
        text = type.kind == BOOLEAN ? (number ? "true" : "false")
               : type.kind >= FIRST_UNSIGNED
                   ? arena_format(triage->arena, "%" PRIu64, number)
                   : arena_format(triage->arena, "%" PRId64,
                                  sign_extend(number, 8 * (unsigned)type.size));
    }
    if (!text)
        return arena_format(triage->arena, "(%s)", *type.name ? type.name : "unknown type");
    const char *quote = type.kind == STRING ? "\"" : "";
    return strchr(type.name, '.')
               ? arena_format(triage->arena, "%s(%s%s%s)", type.name, quote, text, quote)
               : text;
}

/* Text that was put together as the program ran is in the heap. */
static const char *constant_text(struct go *go, struct triage *triage, uint64_t address)
{
    uint64_t string = triage_word(triage, address + go->word_size);

    return go_read_type(go, triage_word(triage, address)).kind == STRING &&
                   module_map_find(triage->modules, triage_word(triage, string)) == go->module
               ? read_string(go, triage, string)
               : NULL;
}

const char *go_panic_text(struct go *go, struct triage *triage, uint64_t g, const char **constant)
{
    uint64_t panic = go_field(go, g, G_PANIC), earlier;
    const char *later = NULL;

    /* The latest is first in the list, and last in the text. */
    for (int i = 0; panic && i < MAX_PANICS; i++, panic = earlier) {
        earlier = go_field(go, panic, PANIC_EARLIER);
        if (go_field(go, panic, PANIC_IS_EXIT) || go_field(go, earlier, PANIC_RAISED_AGAIN))
            continue;
        uint64_t place = panic + go->fields[PANIC_VALUE].offset;
        *constant = constant_text(go, triage, place);
        const char *value = describe_value(go, triage, place),
                   *note = !go_field(go, panic, PANIC_RECOVERED)     ? ""
                           : go_field(go, panic, PANIC_RAISED_AGAIN) ? " [recovered, repanicked]"
                                                                     : " [recovered]";
        later = arena_format(triage->arena, "panic: %s%s%s%.*s", value ?: "", note,
                             later ? "\n\t" : "", MAX_MESSAGE_SIZE, later ?: "");
    }
    return later;
}

/* The frame holds a closure that prints the argument: its code's address, then what it captured. */
const char *go_fatal_text(struct go *go, struct triage *triage,
                          const struct inquest_frame frames[2])
{
    uint64_t end = MIN(frames[1].sp, frames->sp + MAX_FATAL_FRAME_SIZE), word = go->word_size;
    struct go_function closure;

    for (uint64_t at = frames->sp; at < end; at += word) {
        uint64_t code = triage_word(triage, at) - go->module->bias;
        if (!go_function_at(go->tables, code, &closure) || closure.entry != code ||
            !text_matches_any(closure.name, WORDS("runtime.throw.func1", "runtime.fatal.func1")))
            continue;
        /* From Go 1.26 a pointer to the current panic may come before the string. */
        bool is_second = triage_word(triage, at + 2 * word) > MAX_MESSAGE_SIZE;
        return read_string(go, triage, at + (is_second ? 2 : 1) * word);
    }
    return NULL;
}
