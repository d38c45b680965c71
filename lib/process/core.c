/* Reads an ELF core front to back: header, program headers, notes. */
#include "lib/arch/decode/availability.h"
#include "lib/base/cleanup.h"
#include "lib/base/io.h"
#include "lib/input/identify.h"
#include "lib/input/stream.h"
#include "lib/process/core_notes.h"
#include "lib/process/foreign.h"
#include "lib/process/keep_plan.h"
#include "lib/process/signals.h"

#include <inttypes.h>
#include <sys/param.h>

enum {
    MAX_SEGMENTS = 1 << 22,
    SEGMENTS_AT_ONCE = 256,
    DEFAULT_PAGE_SIZE = 4096,
    MAX_PAGE_SIZE = 1 << 20,
};
static const uint64_t MAX_CORE_SIZE = 16ull << 40;

struct core_reader {
    struct snapshot *snapshot;
    const struct inquest_options *options;
    struct inquest_error *error;
    uint64_t expected_size;
    bool has_physical_addresses;
    XXH3_state_t *hash;
};

static bool cut_short(struct core_reader *reader, const char *where)
{
    return !input_failed(&reader->snapshot->input, reader->error) &&
           error_set(reader->error, INQUEST_ERROR_DAMAGED, "this core is truncated %s", where);
}

static bool read_header(struct core_reader *reader)
{
    struct snapshot *snapshot = reader->snapshot;
    uint8_t head[IDENTIFY_HEAD_SIZE];
    size_t size = input_read(&snapshot->input, 0, head, sizeof head);

    if (!size || memcmp(head, ELFMAG, MIN(size, SELFMAG)) != 0)
        return !input_failed(&snapshot->input, reader->error) &&
               identify_other_format(head, size, reader->error);
    if (!elf_header_parse(head, size, &snapshot->header))
        return size < sizeof(Elf64_Ehdr)
                   ? cut_short(reader, "inside its ELF header")
                   : error_set(reader->error, INQUEST_ERROR_DAMAGED, "its ELF header is damaged");
    const struct arch *arch = arch_for(snapshot->header.machine, snapshot->header.format);
    if (snapshot->header.type != ET_CORE || !arch)
        return foreign_header(&snapshot->header, reader->error);
    if (!decoder_is_available(arch, reader->error))
        return false;
    snapshot_set_arch(snapshot, arch);
    return true;
}

static bool add_segment(struct core_reader *reader, const struct elf_segment *header)
{
    struct snapshot *snapshot = reader->snapshot;
    uint64_t size = header->file_size, offset = size ? header->offset : 0;

    if (header->type == PT_TRUNCATION)
        snapshot->truncation = (struct truncation){header->address, header->physical_address};
    if (header->type != PT_NOTE && header->type != PT_LOAD)
        return true;
    if (offset > MAX_CORE_SIZE || size > MAX_CORE_SIZE - offset)
        return error_set(reader->error, INQUEST_ERROR_LIMIT,
                         "this core claims to be larger than the limit of %" PRIu64 " TiB",
                         MAX_CORE_SIZE >> 40);
    reader->expected_size = MAX(reader->expected_size, offset + size);
    if (header->type == PT_NOTE)
        return ARRAY_PUSH(&snapshot->note_extents, (struct extent){offset, size}) ||
               error_no_memory(reader->error);

    reader->has_physical_addresses |= header->physical_address != 0;
    return address_space_add(&snapshot->space, header) || error_no_memory(reader->error);
}

/* With PN_XNUM the real count is in a section header at the far end, which a stream has not
 * reached and a truncated core has lost. But the table stops where the first contents start. */
static bool read_segments(struct core_reader *reader)
{
    const struct elf_header *header = &reader->snapshot->header;
    size_t entry_size = elf_segment_size(header->format);
    bool extended = header->segment_count == PN_XNUM;
    uint64_t offset = header->segments_offset, contents = UINT64_MAX;
    uint8_t buffer[SEGMENTS_AT_ONCE * sizeof(Elf64_Phdr)];
    struct bytes entries = bytes_over(NULL, 0, header->format);

    for (size_t i = 0; extended ? offset + entry_size <= contents : i < header->segment_count;
         i++, offset += entry_size) {
        if (bytes_left(&entries) < entry_size) {
            /* No further than the table goes: a stream cannot go back for the notes. */
            uint64_t count =
                extended ? (contents - offset) / entry_size : header->segment_count - i;
            size_t size = input_read(&reader->snapshot->input, offset, buffer,
                                     MIN(count, SEGMENTS_AT_ONCE) * entry_size);
            entries = bytes_over(buffer, size, header->format);
        }
        struct elf_segment segment = elf_segment_parse(&entries);
        if (entries.failed)
            return cut_short(reader, "before its notes, so no thread is left");
        if (extended && segment.type == PT_NULL)
            break;
        if (i == MAX_SEGMENTS)
            return error_set(reader->error, INQUEST_ERROR_LIMIT,
                             "this core has more segments than the limit of %d", MAX_SEGMENTS);
        if (segment.file_size)
            contents = MIN(contents, segment.offset);
        if (!add_segment(reader, &segment))
            return false;
    }
    if (reader->snapshot->input.stream)
        stream_expect(reader->snapshot->input.stream, reader->expected_size, reader->options);
    return address_space_seal(&reader->snapshot->space) || error_no_memory(reader->error);
}

/* The kernel gives every thread the signal and writes the crashed one first. qemu-user keeps its
 * own order and gives the signal to the crashed thread alone. A debugger that attaches to dump a
 * healthy process leaves no signal, or SIGSTOP. */
static void find_crashed_thread(struct snapshot *snapshot)
{
    struct thread_note *threads = snapshot->notes.threads;

    for (size_t i = 0; i < snapshot->notes.thread_count && !snapshot->crashed; i++) {
        struct thread_note thread = threads[i];
        if (!thread.current_signal || thread.current_signal == LINUX_SIGSTOP)
            continue;
        memmove(threads + 1, threads, i * sizeof *threads);
        threads[0] = thread;
        snapshot->crashed = true;
    }
}

static bool read_threads(struct core_reader *reader)
{
    struct snapshot *snapshot = reader->snapshot;
    const struct notes *notes = &snapshot->notes;
    struct note_reader reading = {snapshot, reader->error, reader->hash};

    if (!note_reader_run(&reading))
        return false;
    if (reader->has_physical_addresses && !notes->auxv[AT_PAGESZ] && !notes->process.present)
        return foreign_kernel(reader->error);
    if (!notes->thread_count)
        return reading.incomplete ? cut_short(reader, "or damaged before its first thread")
                                  : error_set(reader->error, INQUEST_ERROR_DAMAGED,
                                              "this core holds no thread's registers");
    if (notes->damaged_count || reading.incomplete)
        warnings_add(&snapshot->warnings, "damaged-notes",
                     "some of the core's notes are damaged or cut off, so threads or modules may "
                     "be missing");
    uint64_t page_size = notes->auxv[AT_PAGESZ];
    snapshot->page_size =
        page_size >= DEFAULT_PAGE_SIZE && page_size <= MAX_PAGE_SIZE && powerof2(page_size)
            ? page_size
            : DEFAULT_PAGE_SIZE;
    find_crashed_thread(snapshot);
    return true;
}

static bool read_contents(struct core_reader *reader, heap_hinter *hint_heap)
{
    struct snapshot *snapshot = reader->snapshot;
    struct input *input = &snapshot->input;
    struct inquest_error failure;

    if (input->stream) {
        CLEANUP(keep_plan_deinit)
        struct stream_plan plan = keep_plan(snapshot, hint_heap(snapshot));
        input->size = stream_load(input->stream, &plan);
    }
    if (input_failed(input, &failure)) {
        if (failure.kind != INQUEST_ERROR_DAMAGED) {
            *reader->error = failure;
            return false;
        }
        warnings_add(&snapshot->warnings, "damaged-stream",
                     "%s, so some of the memory read from it may be wrong", failure.message);
    }
    if (!snapshot->space.segments.count)
        warnings_add(&snapshot->warnings, "no-memory",
                     "the core holds registers but no memory, so there are no stacks; gdb writes "
                     "such a core once the main thread has exited");
    if (input->size < reader->expected_size)
        snapshot->truncation = (struct truncation){input->size, reader->expected_size};
    if (snapshot->truncation.expected_size)
        warnings_add(
            &snapshot->warnings, "truncated",
            "the core is truncated: it has %" PRIu64 " of %" PRIu64
            " bytes, so stacks may stop early; "
            "check the core size limit (ulimit -c, or systemd-coredump's) and the free disk space",
            snapshot->truncation.size, snapshot->truncation.expected_size);
    return true;
}

enum { STACK_SAMPLE_SIZE = 256 };

static bool holds_zeros(struct snapshot *snapshot, uint64_t address, size_t size)
{
    uint8_t bytes[STACK_SAMPLE_SIZE];
    return address_space_read(&snapshot->space, address, bytes, size) == size &&
           is_all_zero(bytes, size);
}

/* A copy that was given its full length first, and never finished, ends in zeros. The kernel puts
 * random bytes and the program's name at the top of the main stack, which is near a core's end.
 * If the zeros begin in the notes that say where those are, the first thread's stack shows it. */
static void check_for_zeroed_end(struct snapshot *snapshot)
{
    const uint64_t *auxv = snapshot->notes.auxv;
    uint64_t sp = arch_thread_sp(snapshot->arch, snapshot->notes.threads);
    bool has_lost_sp = !snapshot->notes.process.present && snapshot->space.segments.count &&
                       !address_space_segment(&snapshot->space, sp);
    bool is_zeroed = auxv[AT_EXECFN] ? holds_zeros(snapshot, auxv[AT_RANDOM], RANDOM_SIZE) &&
                                           holds_zeros(snapshot, auxv[AT_EXECFN], 1)
                                     : has_lost_sp || holds_zeros(snapshot, sp, STACK_SAMPLE_SIZE);

    if (is_zeroed)
        warnings_add(
            &snapshot->warnings, "zeroed-end",
            "the core ends in zeros where its stack should be, so stacks may be wrong; it may "
            "be an unfinished copy");
}

/* In a container two crashes can have the same notes; the bytes at AT_RANDOM tell them apart. */
static void finish_id(struct core_reader *reader)
{
    struct snapshot *snapshot = reader->snapshot;
    uint8_t random[RANDOM_SIZE];
    XXH128_canonical_t digest;
    size_t size = address_space_read(&snapshot->space, snapshot->notes.auxv[AT_RANDOM], random,
                                     sizeof random);

    XXH3_128bits_update(reader->hash, random, size);
    XXH128_canonicalFromHash(&digest, XXH3_128bits_digest(reader->hash));
    memcpy(snapshot->id,
           snapshot->notes.has_original_id ? snapshot->notes.original_id : digest.digest,
           sizeof snapshot->id);
}

bool snapshot_read_core(struct snapshot *snapshot, const struct inquest_options *options,
                        heap_hinter *hint_heap, struct inquest_error *error)
{
    struct core_reader reader = {snapshot, options, error, .hash = XXH3_createState()};

    if (!reader.hash)
        return error_no_memory(error);
    XXH3_128bits_reset(reader.hash);
    snapshot->notes.keep_all_registers = options->all_registers;
    bool ok = read_header(&reader) && read_segments(&reader) && read_threads(&reader) &&
              read_contents(&reader, hint_heap);
    if (ok) {
        check_for_zeroed_end(snapshot);
        finish_id(&reader);
    }
    XXH3_freeState(reader.hash);
    return ok;
}
