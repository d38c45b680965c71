#include "lib/triage/rust/payload.h"

#include "lib/triage/memory_search.h"
#include "lib/triage/text_layout.h"

#include <sys/param.h>

enum { MAX_PAYLOAD_SIZE = 1 << 24, MAX_IN_FLIGHT = 16, MAX_FORMAT_DISTANCE = 1024 };

bool rust_payload_read(const struct triage *triage, uint64_t address, struct rust_payload *payload)
{
    uint64_t word = triage->word_size, value = triage_word(triage, address),
             vtable = triage_word(triage, address + word);

    if (!value || !module_map_find(triage->modules, vtable))
        return false;
    /* A vtable starts with a destructor, the size and the alignment. Methods follow. */
    uint64_t size = triage_word(triage, vtable + word),
             alignment = triage_word(triage, vtable + 2 * word);
    if (size > MAX_PAYLOAD_SIZE || __builtin_popcountll(alignment) != 1 || size % alignment ||
        !memory_is_executable(triage->modules, triage_word(triage, vtable + 3 * word)))
        return false;

    /* On its way to the hook, a String has beside it a pointer to its format, further up the stack.
     */
    for (uint64_t side = 0; side < 2 && size == 4 * word; side++)
        if (triage_word(triage, value + 3 * word * side) - value < MAX_FORMAT_DISTANCE) {
            value += word * !side;
            size -= word;
        }
    uint64_t first = triage_word(triage, value), second = triage_word(triage, value + word),
             length = triage_word(triage, value + size - word);
    /* A String's pointer and capacity come in either order, by version. */
    uint64_t text = size == 3 * word ? MAX(first, second) : first;
    bool is_string = size == 2 * word || (size == 3 * word && MIN(first, second) >= length);
    payload->text = is_string ? counted_text(triage, text, length) : NULL;
    payload->is_literal = payload->text && !triage_is_writable(triage, text);
    return true;
}

struct in_flight {
    struct unwinding {
        uint64_t handler_sp;
        struct rust_payload payload;
    } panics[MAX_IN_FLIGHT];
    size_t count;
};

/* The unwinder notes the stack pointer of the frame that will stop the exception, which tells whose
 * it is. The payload follows the unwinder's part, whose size varies by version. */
static void note_exception(const struct triage *triage, uint64_t header, void *context)
{
    enum { ARM_HANDLER_SP = 32, FIRST_WORD = 4, LAST_WORD = 24 };
    struct in_flight *found = context;
    uint64_t word = triage->word_size;
    bool is_arm = triage->unwinder->arch->mode_flag;
    struct unwinding panic = {
        triage_word(triage, header + (is_arm ? ARM_HANDLER_SP : 8 + 2 * word))};

    if (panic.handler_sp < triage->frames->sp ||
        panic.handler_sp > triage->frames[triage->frame_count - 1].sp)
        return;
    for (uint64_t i = FIRST_WORD; i <= LAST_WORD && found->count < MAX_IN_FLIGHT; i++)
        if (rust_payload_read(triage, header + i * word, &panic.payload)) {
            found->panics[found->count++] = panic;
            return;
        }
}

static int compare_handlers(const void *left, const void *right)
{
    const struct unwinding *a = left, *b = right;
    return COMPARE(a->handler_sp, b->handler_sp);
}

bool rust_payload_in_flight(const struct triage *triage, unsigned skipped,
                            struct rust_payload *payload)
{
    /* "MOZ\0RUST", whose byte order varies by version. */
    static const uint64_t exception_classes[] = {0x4d4f5a0052555354, 0x54535552005a4f4d};
    struct in_flight found = {0};

    /* Code that will abort keeps no pointer to the exception. */
    search_writable_memory(triage, exception_classes, sizeof(uint64_t), note_exception, &found);
    if (found.count <= skipped)
        return false;
    qsort(found.panics, found.count, sizeof *found.panics, compare_handlers);
    /* glibc's free() overwrites the class. With other allocators, a panic that the same handler
     * caught earlier can look alike. */
    const struct unwinding *panic = &found.panics[skipped];
    if ((skipped && panic[-1].handler_sp == panic->handler_sp) ||
        (skipped + 1 < found.count && panic[1].handler_sp == panic->handler_sp))
        return false;
    *payload = panic->payload;
    return true;
}
