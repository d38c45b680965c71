/* Before it aborts, glibc copies its complaint into a page of its own: the page's size, then the
 * text. __abort_msg points at that page. The pointer is found by what it points at, which needs
 * neither symbols nor the library's file. */
#include "lib/triage/triage.h"

#include <sys/param.h>

enum { SEARCHED = 128 << 10, MAX_PAGES = 16 };

static char *message_at(const struct triage *triage, uint64_t pointer)
{
    uint64_t page_size = triage->snapshot->page_size;

    if (pointer % page_size || !triage_is_writable(triage, pointer))
        return NULL;
    uint64_t size = triage_number(triage, pointer, 4);
    char *text = size && size % page_size == 0 && size <= MAX_PAGES * page_size
                     ? triage_text(triage, pointer + 4, size - 4)
                     : NULL;
    return text && strchr(text, ' ') ? text : NULL;
}

static char *search_words(const struct triage *triage, uint64_t start, uint64_t end)
{
    struct address_space *space = &triage->snapshot->space;
    char *message = NULL;
    uint64_t word;

    for (uint64_t at = start; at < end && !message && address_space_word(space, at, &word);
         at += space->format.word_size)
        message = word ? message_at(triage, word) : NULL;
    return message;
}

/* In a static program the library's data follows the program's own, which may be vast. */
static char *search_module(const struct triage *triage, const struct module *module)
{
    const struct address_space *space = &triage->snapshot->space;
    uint64_t limit =
        module->layout.count
            ? page_ceiling(triage->snapshot, module->bias + elf_layout_end(&module->layout))
            : module->info.end + SEARCHED;
    char *message = NULL;

    for (const struct segment *segment = address_space_segment_from(space, module->info.start);
         segment && segment->start < limit && !message;
         segment = address_space_segment_from(space, segment->end)) {
        uint64_t end = MIN(segment->end, limit);
        if (segment->flags & PF_W)
            message = search_words(triage, end - MIN(end - segment->start, SEARCHED), end);
    }
    return message;
}

static bool has_any(const char *text, const char *const *words)
{
    while (*words && !strstr(text, *words))
        words++;
    return *words;
}
#define HAS_ANY(text, ...) has_any(text, WORDS(__VA_ARGS__))

/* What follows "program: file:line:", or NULL. Some languages have another colon after the line. */
static const char *after_line_number(const char *message)
{
    for (const char *at = message; (at = strchr(at, ':'));) {
        size_t digits = strspn(++at, "0123456789");
        if (digits && (at[digits] == ':' || at[digits] & 0x80))
            return at + digits;
    }
    return NULL;
}

static const char *find_last(const char *text, const char *word)
{
    const char *last = NULL;

    for (; (text = strstr(text, word)); text++)
        last = text;
    return last;
}

/* "program: file:line: function: Assertion `condition' failed." glibc translates the words and the
 * quotation marks. The condition may hold such marks too, so the pair that closes last counts. */
static const char *asserted_condition(const struct triage *triage, const char *message)
{
    static const struct quotes {
        const char *open, *close;
    } pairs[] = {
        {" `", "'"},
        {" '", "'"},
        {" \"", "\""},
        {" «\u00a0", "\u00a0»"},
        {" «", "»"},
        {" »", "«"},
        {" „", "“"},
        {" “", "”"},
        {" ”", "”"},
        {" ‘", "’"},
        {"『", "』"},
        /* In ISO 8859-1, and as ASCII spells German's. */
        {" \xab\xa0", "\xa0\xbb"},
        {" \xab", "\xbb"},
        {" \xbb", "\xab"},
        {" >>", "<<"},
    };
    const char *rest = after_line_number(message), *start = NULL, *end = NULL, *closed = rest;

    for (const struct quotes *pair = pairs; rest && pair < pairs + LENGTH(pairs); pair++) {
        const char *open = strstr(rest, pair->open);
        const char *close = open ? find_last(open + strlen(pair->open), pair->close) : NULL;
        if (close && close + strlen(pair->close) > closed) {
            start = open + strlen(pair->open);
            end = close;
            closed = close + strlen(pair->close);
        }
    }
    return end ? arena_copy(triage->arena, start, (size_t)(end - start)) : NULL;
}

bool explain_libc_message(struct triage *triage)
{
    /* abort() is in the library that has the message, wherever that is linked. With the system call
     * made from the vDSO, it is a frame further out. */
    const struct module *module = module_map_find(triage->modules, triage->frames->pc);
    if (module && module->is_vdso && triage->frame_count > 1)
        module = module_map_find(triage->modules, triage->frames[1].pc);
    const char *message =
        module && triage->signal.number == LINUX_SIGABRT ? search_module(triage, module) : NULL;

    if (!message)
        return false;
    triage->verdict->message = message;
    triage->verdict->detail = asserted_condition(triage, message);
    bool is_programs_own = TRIAGE_FIND(triage, 8, "=__assert_fail", "=__assert_perror_fail") >= 0 ||
                           triage->verdict->detail;
    if (HAS_ANY(message, "malloc.c:", "malloc assertion") ||
        (!is_programs_own &&
         HAS_ANY(message, "free", "alloc", "corrupt", "chunk", "tcache", "fastbin")))
        triage_conclude(triage, "heap-corruption",
                        "The allocator found its heap corrupted: a double free, an invalid free, "
                        "or an earlier overrun.");
    else if (is_programs_own || HAS_ANY(message, "assertion failed"))
        triage_conclude(triage, "assertion", "An assertion failed.");
    else if (HAS_ANY(message, "stack smashing"))
        triage_conclude(triage, "stack-smash", STACK_SMASH_SUMMARY);
    else if (HAS_ANY(message, "overflow detected", "out of range"))
        triage_conclude(triage, "buffer-overflow",
                        "A fortified library function was about to overrun a buffer.");
    else
        triage_conclude(triage, "abort", "The C library gave up.");
    return true;
}
