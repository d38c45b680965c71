/* The message of a Rust panic that ended in an abort. */
#include "lib/triage/triage.h"

enum {
    DEPTH = 32,
    NAMELESS_DEPTH = 8,
    MAX_FRAME_WORDS = 32,
    HOOK_BUFFER_SIZE = 512,
    MAX_LENGTH = 1 << 24
};

/* The payload is a local of the function that calls the hook: a String, or a static string. Either
 * way it has a pointer with a length after it. Before Rust 1.67 a String had its capacity between.
 */
static const char *payload_in(const struct triage *triage, const struct inquest_frame *frame)
{
    uint64_t size = triage->word_size;

    for (uint64_t at = frame[0].sp; at < frame[1].sp && at < frame[0].sp + MAX_FRAME_WORDS * size;
         at += size) {
        uint64_t pointer = triage_word(triage, at), length = triage_word(triage, at + size);
        uint64_t before = triage_word(triage, at - size),
                 third = triage_word(triage, at + 2 * size);
        if (length > MAX_LENGTH || !address_space_segment(&triage->snapshot->space, pointer))
            continue;
        if (triage_is_writable(triage, pointer) && third && third < length &&
            !(before >= length && before <= MAX_LENGTH))
            length = third;
        const char *text = triage_text(triage, pointer, length);
        if (text && (strlen(text) + 2 >= length || length > MAX_MESSAGE_SIZE))
            return text;
    }
    return NULL;
}

/* The default hook formats "thread 'main' panicked at FILE:LINE:COLUMN:\nMESSAGE" on the stack. */
static const char *hook_output(const struct triage *triage)
{
    uint64_t address =
        triage_find_text(triage, triage_window(triage, NAMELESS_DEPTH), " panicked at ");
    const char *text = address ? triage_text(triage, address, HOOK_BUFFER_SIZE) : NULL;
    const char *message = text ? strstr(text, ":\n") : NULL;

    return message ? message + 2 : NULL;
}

static bool aborts_from_nameless_code(const struct triage *triage)
{
    const struct inquest_frame *caller =
        triage->frames + (TRIAGE_FIND(triage, NAMELESS_DEPTH, "=abort") + 1);

    for (size_t i = 0; i < triage->crashed->count; i++)
        if (triage->crashed->named[i].machine == caller)
            return !triage->crashed->named[i].location->function;
    return false;
}

bool explain_rust_panic(struct triage *triage)
{
    if (!IS_AMONG((unsigned)triage->signal.number, LINUX_SIGABRT, LINUX_SIGILL, LINUX_SIGTRAP))
        return false;
    int hook = TRIAGE_FIND(triage, DEPTH, "panic_with_hook");
    const char *message = hook >= 0 && (size_t)hook + 2 < triage->frame_count
                              ? payload_in(triage, &triage->frames[hook + 1])
                              : NULL;

    if (!message && (hook >= 0 || aborts_from_nameless_code(triage)))
        message = hook_output(triage);
    if (hook < 0 && !message)
        return false;
    triage->verdict->message = message;
    return triage_conclude(triage, "panic", "The Rust program panicked.");
}
