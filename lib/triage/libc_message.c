/* Before it aborts, glibc copies its complaint into a page of its own: the page's size, then the
 * text. __abort_msg points at that page. The pointer is found by what it points at, which needs
 * neither symbols nor the library's file. */
#include "lib/base/text.h"
#include "lib/triage/calls/call_values.h"
#include "lib/triage/known_frames.h"

#include <sys/param.h>

enum { SEARCHED = 128 << 10, MAX_PAGES = 16, DEPTH = 10 };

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
        const char *close = open ? text_find_last(open + strlen(pair->open), pair->close) : NULL;
        if (close && close + strlen(pair->close) > closed) {
            start = open + strlen(pair->open);
            end = close;
            closed = close + strlen(pair->close);
        }
    }
    return end ? arena_copy(triage->arena, start, (size_t)(end - start)) : NULL;
}

/* A message outlives a handler that does not return, so it may be an earlier abort's. */
static bool is_called_by_program(const struct triage *triage)
{
    int callee = TRIAGE_FIND_FUNCTION(triage, DEPTH, LIBRARY_C, "abort");

    if (callee < 0)
        callee = TRIAGE_FIND_FUNCTION(triage, DEPTH, LIBRARY_C, "raise", "gsignal", "kill");
    const struct inquest_named_frame *caller =
        callee < 0 ? NULL : triage_named_frame(triage, (size_t)callee + 1);
    if (!caller || caller->machine->trust == INQUEST_TRUST_SCAN)
        return false;
    if (module_map_find(triage->modules, caller->machine->lookup_address) !=
        module_map_find(triage->modules, triage->frames[callee].lookup_address))
        return true;
    return caller->location->function && frame_library(triage, caller) != LIBRARY_C;
}

#define MATCHES(message, ...) text_matches_any(message, WORDS(__VA_ARGS__))

/* These are always in English: glibc translates only those of assert() and assert_perror(). */
static bool is_from_allocator(const char *message)
{
    return MATCHES(
        message, "free(): *", "malloc(): *", "calloc(): *", "realloc(): *", "munmap_chunk(): *",
        "mremap_chunk(): *", "malloc_consolidate(): *", "_int_*(): *", "int_mallinfo(): *",
        "__malloc_info(): *", "tcache_thread_shutdown(): *", "malloc: top chunk is corrupt",
        "malloc_check_get_size: *", "double free or corruption *", "corrupted *",
        "invalid fastbin entry *", "invalid chunk size", "break adjusted to free malloc space",
        "Fatal glibc error: malloc assertion *", "Fatal glibc error: malloc.c:*",
        "\\*\\*\\* Error in `*", "*: malloc.c:[0-9]*: sysmalloc: *", "*: malloc.c:[0-9]*: _int_*",
        "*: malloc.c:[0-9]*: __libc_*");
}

/* The call's own argument settles a translation whose quotation marks are not known. */
static const char *find_condition(const struct triage *triage, const char *message)
{
    int check = TRIAGE_FIND_FUNCTION(triage, DEPTH, LIBRARY_C, "__assert_fail");
    const char *passed = check < 0 ? NULL : triage_call_text(triage, (size_t)check + 1, 0);

    return passed && strstr(message, passed) ? passed : asserted_condition(triage, message);
}

static bool explain_heap_corruption(struct triage *triage)
{
    const char *damage = describe_heap_damage(triage);

    if (damage)
        return triage_conclude(triage, "heap-corruption",
                               "The allocator found its heap corrupted. %s", damage);
    return triage_conclude(triage, "heap-corruption",
                           "The allocator found its heap corrupted: a double free, an invalid "
                           "free, or an earlier overrun.");
}

bool explain_libc_message(struct triage *triage)
{
    if (triage->signal.number != LINUX_SIGABRT || is_called_by_program(triage))
        return false;
    /* abort() is in the library that has the message, wherever that is linked. With the system call
     * made from the vDSO, it is a frame further out. */
    const struct module *module = module_map_find(triage->modules, triage->frames->pc);
    if (module && module->is_vdso && triage->frame_count > 1)
        module = module_map_find(triage->modules, triage->frames[1].pc);
    const char *message = module ? search_module(triage, module) : NULL;

    if (!message)
        return false;
    triage->verdict->message = message;
    triage->verdict->detail = find_condition(triage, message);
    if (is_from_allocator(message))
        return explain_heap_corruption(triage);
    if (triage->verdict->detail || MATCHES(message, "Fatal glibc error: *assertion failed*") ||
        TRIAGE_FIND_FUNCTION(triage, DEPTH, LIBRARY_C, "__assert_fail", "__assert_perror_fail") >=
            0)
        return triage_conclude(triage, "assertion", "An assertion failed.");
    if (MATCHES(message, "\\*\\*\\* stack smashing detected *"))
        return triage_conclude(triage, "stack-smash", STACK_SMASH_SUMMARY);
    if (MATCHES(message, "\\*\\*\\* buffer overflow detected *", "\\*\\*\\* bit out of range *"))
        return triage_conclude(triage, "buffer-overflow",
                               "A fortified library function was about to overrun a buffer.");
    return triage_conclude(triage, "abort", "The C library gave up.");
}
