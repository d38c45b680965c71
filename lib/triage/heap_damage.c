/* glibc's complaint says that the heap is corrupt, and not where. Each block of the main heap has a
 * header with its size, so the blocks can be walked up to the first header that makes no sense. An
 * overrun goes upward, which makes the block before that header the suspect. */
#include "lib/triage/calls/call_arguments.h"
#include "lib/triage/known_frames.h"

#include <inttypes.h>

/* The flags in a header's size. No block of the main heap has the last two. */
enum { PREVIOUS_IN_USE = 1, IS_MAPPED = 2, IN_OTHER_ARENA = 4, FLAGS = 7 };
/* The first block is the main thread's cache of free blocks. */
enum { SMALLEST_CACHE = 0x100, LARGEST_CACHE = 0x1000 };
enum { MAX_WALKED = 64 << 20, MAX_SEGMENTS_TRIED = 4, BUFFER_SIZE = 16 << 10 };

struct heap {
    const struct address_space *space;
    uint64_t word_size, page_size, start, end;
    uint64_t buffer_start, buffer_size;
    uint8_t buffer[BUFFER_SIZE];
};

/* A header is two words: the size of the block before, if that is free, and the block's own. */
struct block {
    uint64_t header, previous_size, size, flags;
};

/* It only peeks, so that no heap ends up in a slim core. */
static bool read_word(struct heap *heap, uint64_t address, uint64_t *word)
{
    if (address - heap->buffer_start >= heap->buffer_size ||
        heap->buffer_size - (address - heap->buffer_start) < heap->word_size) {
        heap->buffer_start = address;
        heap->buffer_size = 0;
        if (address_space_is_at_hand(heap->space, address))
            heap->buffer_size =
                address_space_peek(heap->space, address, heap->buffer,
                                   address_space_is_at_hand(heap->space, address + BUFFER_SIZE - 1)
                                       ? BUFFER_SIZE
                                       : CHUNK_SIZE - address % CHUNK_SIZE);
        if (heap->buffer_size < heap->word_size)
            return false;
    }
    *word = bytes_decode(heap->buffer + (address - heap->buffer_start), heap->word_size,
                         heap->space->format);
    return true;
}

static bool read_block(struct heap *heap, uint64_t header, struct block *block)
{
    uint64_t previous_size, size;

    if (!read_word(heap, header, &previous_size) ||
        !read_word(heap, header + heap->word_size, &size))
        return false;
    *block = (struct block){header, previous_size, size & ~(uint64_t)FLAGS, size & FLAGS};
    return true;
}

/* On i386, blocks are aligned to more than a header, so the first starts a header's length in. */
static bool read_first_block(struct heap *heap, struct block *block)
{
    return read_block(heap, heap->start, block) &&
           (block->size || read_block(heap, heap->start + 2 * heap->word_size, block)) &&
           !block->previous_size && block->flags == PREVIOUS_IN_USE &&
           block->size >= SMALLEST_CACHE && block->size <= LARGEST_CACHE;
}

/* The heap is just above the program, and may be several adjoining mappings. */
static bool find_heap(const struct triage *triage, struct heap *heap, struct block *first)
{
    const struct module *program = triage->modules->program;
    const struct segment *segment = NULL;

    if (!program || !program->layout.count)
        return false;
    heap->end = page_ceiling(triage->snapshot, program->bias + elf_layout_end(&program->layout));
    for (int i = 0; i < MAX_SEGMENTS_TRIED; i++) {
        if (!(segment = address_space_segment_from(heap->space, heap->end)))
            return false;
        heap->start = segment->start > heap->end ? segment->start : heap->end;
        heap->end = segment->end;
        if (!(segment->flags & PF_W) || !read_first_block(heap, first))
            continue;
        while ((segment = address_space_segment(heap->space, heap->end)))
            heap->end = segment->end;
        return true;
    }
    return false;
}

static bool makes_sense(const struct heap *heap, const struct block *block,
                        const struct block *previous)
{
    return block->size >= 2 * heap->word_size && block->size % (2 * heap->word_size) == 0 &&
           block->size <= heap->end - block->header &&
           !(block->flags & (IS_MAPPED | IN_OTHER_ARENA)) &&
           (block->flags & PREVIOUS_IN_USE || block->previous_size == previous->size);
}

/* Finds the block before the first bad header. The last block ends with a page, and what follows it
 * may be memory that the program took with sbrk(), so a header at the start of a page is not
 * judged.
 */
static bool find_suspect(struct heap *heap, struct block *block)
{
    for (struct block next; block->header - heap->start < MAX_WALKED; *block = next) {
        uint64_t header = block->header + block->size;
        if (header + 2 * heap->word_size > heap->end || !read_block(heap, header, &next))
            return false;
        if (!makes_sense(heap, &next, block))
            return header % heap->page_size;
    }
    return false;
}

/* A large free block is in a list that is linked both ways. Small ones cannot be told this way. */
static bool is_listed_as_free(struct heap *heap, const struct block *block)
{
    uint64_t forward = 2 * heap->word_size, backward = 3 * heap->word_size, next, link;

    return read_word(heap, block->header + forward, &next) &&
           read_word(heap, next + backward, &link) && link == block->header;
}

const char *describe_heap_damage(const struct triage *triage)
{
    AUTO_FREE struct heap *heap = calloc(1, sizeof *heap);
    struct block block;

    if (!heap)
        return NULL;
    heap->space = &triage->snapshot->space;
    heap->word_size = triage->word_size;
    heap->page_size = triage->snapshot->page_size;
    if (!find_heap(triage, heap, &block) || !find_suspect(heap, &block))
        return NULL;
    uint64_t address = block.header + 2 * heap->word_size, room = block.size - heap->word_size;
    if (is_listed_as_free(heap, &block))
        return arena_format(triage->arena,
                            "The first bad header follows a freed block of %" PRIu64
                            " bytes at 0x%" PRIx64 ": most likely, a stale pointer wrote past "
                            "that block's end.",
                            room, address);
    return arena_format(
        triage->arena,
        "The first bad header follows a block of %" PRIu64 " bytes at 0x%" PRIx64
        ": most likely that block was overrun, or else a stray write hit the header.",
        room, address);
}

/* Python takes its small objects from pools of its own. */
static bool is_in_pythons_allocator(const struct triage *triage)
{
    const struct inquest_named_frame *holder = triage_named_frame(triage, 0);

    for (const struct inquest_named_frame *frame = triage->crashed->named;
         holder && frame <= holder; frame++)
        if (frame->machine == holder->machine &&
            function_is_among(frame->location->function, WORDS("pymalloc_alloc", "pymalloc_free")))
            return true;
    return false;
}

/* Newer glibc leaves free() by a tail call, so only the call to it may be left to see. */
static bool is_in_libcs_allocator(const struct triage *triage)
{
    enum { NEAR = 4 };
    const char *const *entries =
        WORDS("malloc", "calloc", "realloc", "free", "cfree", "__libc_malloc", "__libc_calloc",
              "__libc_realloc", "__libc_free");
    const struct inquest_named_frame *caller = frame_outside(triage, 0, LIBRARY_C);
    size_t depth = caller ? frame_index(triage, caller) : 0;

    return TRIAGE_FIND_LIBRARY(triage, 1, LIBRARY_C) == 0 &&
           (frames_find_known(triage, triage->crashed, triage->frames, NEAR, LIBRARY_C, entries) >=
                0 ||
            (depth && function_is_among(called_symbol(triage, depth - 1), entries)));
}

void add_allocator_hint(struct triage *triage)
{
    struct inquest_verdict *verdict = triage->verdict;

    if (is_in_pythons_allocator(triage)) {
        verdict->summary = arena_format(
            triage->arena,
            "%s That was inside Python's allocator: most likely, an object was used after it was "
            "freed, as when a reference is released twice.",
            verdict->summary);
    } else if (is_in_libcs_allocator(triage)) {
        verdict->summary = arena_format(
            triage->arena, "%s That was inside the allocator. %s", verdict->summary,
            describe_heap_damage(triage)
                ?: "Most likely, it was given a bad pointer, or the heap was corrupted earlier.");
    }
}
