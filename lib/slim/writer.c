/* Every mapping stays listed in a slim core, with its permissions; only contents go. */
#include "lib/slim/writer.h"

#include "lib/slim/environment.h"

#include <sys/param.h>

enum { COPY_SIZE = 16 * CHUNK_SIZE };
enum { ID_NOTE_SIZE = sizeof(Elf32_Nhdr) + sizeof NOTE_OWNER_INQUEST + ID_SIZE };
enum { TEST_NOTE_SIZE = ID_NOTE_SIZE - ID_SIZE + TEST_NAME_SIZE + TEST_EXPECTED_SIZE };
/* In place of offsets in the input, for notes of our own. */
static const uint64_t ID_NOTE_OFFSET = UINT64_MAX, TEST_NOTE_OFFSET = UINT64_MAX - 1;

struct writer {
    struct snapshot *snapshot;
    bool (*write)(void *context, const void *data, size_t size);
    void *context;
    struct inquest_error *error;
    ARRAY(struct elf_segment) headers; /* `offset` is where the contents are in the input */
    const struct inquest_test *test;
    struct environment environment;
    uint64_t position;
    bool failed;
};

static void put(struct writer *writer, const void *data, size_t size)
{
    if (!writer->failed && !writer->write(writer->context, data, size))
        writer->failed = !error_set(writer->error, INQUEST_ERROR_SYSTEM, "cannot write it: %m");
    writer->position += size;
}

static void put_number(struct writer *writer, size_t size, uint64_t value)
{
    uint8_t bytes[8];

    bytes_encode(bytes, size, writer->snapshot->header.format, value);
    put(writer, bytes, size);
}

static void put_word(struct writer *writer, uint64_t value)
{
    put_number(writer, writer->snapshot->header.format.word_size, value);
}

static void put_zeros(struct writer *writer, size_t size)
{
    static const uint8_t zeros[CHUNK_SIZE];
    put(writer, zeros, size);
}

static void add_header(struct writer *writer, struct elf_segment header)
{
    if (!ARRAY_PUSH(&writer->headers, header))
        writer->failed = !error_no_memory(writer->error);
}

/* How much of an extent the input really has. */
static uint64_t present(const struct writer *writer, uint64_t offset, uint64_t size)
{
    return MIN(size, writer->snapshot->input.size - MIN(offset, writer->snapshot->input.size));
}

/* Contents can only be at the start of a PT_LOAD, so each kept part starts a new one. */
static void add_part(struct writer *writer, const struct segment *segment, uint64_t start,
                     uint64_t size, uint64_t offset)
{
    struct elf_segment *last = &writer->headers.items[writer->headers.count - 1];

    if (start == last->address) {
        last->offset = offset;
        last->file_size = size;
        return;
    }
    last->memory_size = start - last->address;
    add_header(writer, (struct elf_segment){PT_LOAD, segment->flags | PF_CONTINUES, offset, start,
                                            0, size, segment->end - start});
}

static void add_segment(struct writer *writer, const struct segment *segment,
                        const struct selection *selection, size_t *next_span)
{
    add_header(writer, (struct elf_segment){PT_LOAD, segment->flags, .address = segment->start,
                                            .memory_size = segment->end - segment->start});
    for (uint64_t at = segment->start; !writer->failed && *next_span < selection->spans.count;) {
        const struct span *span = &selection->spans.items[*next_span];
        const struct piece *piece =
            address_space_piece_from(&writer->snapshot->space, MAX(at, span->start));
        at = MAX(MAX(at, span->start), piece ? piece->start : UINT64_MAX);
        if (at >= segment->end)
            return;
        if (at >= span->end) {
            ++*next_span;
            continue;
        }
        uint64_t end = MIN(MIN(span->end, piece->end), segment->end),
                 offset = piece->offset + (at - piece->start);
        if (present(writer, offset, end - at))
            add_part(writer, segment, at, present(writer, offset, end - at), offset);
        at = end;
    }
}

static uint64_t contents_offset(const struct elf_segment *header, uint64_t position)
{
    return roundup(position, header->type == PT_LOAD ? CHUNK_SIZE : 4);
}

static void put_file_header(struct writer *writer, uint64_t end)
{
    const struct elf_header *header = &writer->snapshot->header;
    bool wide = header->format.word_size == 8, extended = writer->headers.count >= PN_XNUM;
    uint8_t identity[EI_NIDENT] = {ELFMAG0,
                                   ELFMAG1,
                                   ELFMAG2,
                                   ELFMAG3,
                                   wide ? ELFCLASS64 : ELFCLASS32,
                                   header->format.big_endian ? ELFDATA2MSB : ELFDATA2LSB,
                                   EV_CURRENT,
                                   header->os_abi};

    put(writer, identity, sizeof identity);
    put_number(writer, 2, ET_CORE);
    put_number(writer, 2, header->machine);
    put_number(writer, 4, EV_CURRENT);
    put_word(writer, 0); /* e_entry */
    put_word(writer, elf_header_size(header->format));
    put_word(writer, extended ? end : 0);
    put_number(writer, 4, header->flags);
    put_number(writer, 2, elf_header_size(header->format));
    put_number(writer, 2, elf_segment_size(header->format));
    put_number(writer, 2, MIN(writer->headers.count, PN_XNUM));
    put_number(writer, 2, !extended ? 0 : wide ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr));
    put_number(writer, 2, extended);
    put_number(writer, 2, SHN_UNDEF);
}

static void put_segment_header(struct writer *writer, const struct elf_segment *header,
                               uint64_t offset)
{
    bool wide = writer->snapshot->header.format.word_size == 8;

    put_number(writer, 4, header->type);
    if (wide)
        put_number(writer, 4, header->flags);
    put_word(writer, offset);
    put_word(writer, header->address);
    put_word(writer, header->physical_address);
    put_word(writer, header->file_size);
    put_word(writer, header->memory_size);
    if (!wide)
        put_number(writer, 4, header->flags);
    put_word(writer, header->type == PT_LOAD ? CHUNK_SIZE : 4);
}

/* With PN_XNUM, the count of program headers is the sh_info of a lone section header. */
static void put_count_section(struct writer *writer)
{
    size_t word_size = writer->snapshot->header.format.word_size;

    put_zeros(writer, 8 + 3 * word_size);
    put_word(writer, 1);
    put_zeros(writer, 4);
    put_number(writer, 4, writer->headers.count);
    put_zeros(writer, 2 * word_size);
}

static void put_own_note(struct writer *writer, uint32_t type, const void *body, size_t size)
{
    _Static_assert(sizeof NOTE_OWNER_INQUEST % 4 == 0, "the owner needs no padding");
    put_number(writer, 4, sizeof NOTE_OWNER_INQUEST);
    put_number(writer, 4, size);
    put_number(writer, 4, type);
    put(writer, NOTE_OWNER_INQUEST, sizeof NOTE_OWNER_INQUEST);
    put(writer, body, size);
}

/* The test's name may have come from the environment, or be masked for looking like part of it. */
static void put_test_note(struct writer *writer)
{
    char body[TEST_NAME_SIZE + TEST_EXPECTED_SIZE] = "";

    snprintf(body, TEST_NAME_SIZE, "%s", writer->test->name ?: "");
    snprintf(body + TEST_NAME_SIZE, TEST_EXPECTED_SIZE, "%s", writer->test->expected ?: "");
    put_own_note(writer, NT_INQUEST_TEST, body, sizeof body);
}

static void zero_span(struct span span, uint64_t address, uint8_t *bytes, size_t size)
{
    uint64_t start = MAX(address, span.start), end = MIN(address + size, span.end);

    if (start < end)
        memset(bytes + (start - address), 0, end - start);
}

/* A secret may lie across the edge of the part, so a little more is read on each side. */
static void put_part(struct writer *writer, const struct elf_segment *header, uint64_t done)
{
    uint8_t original[COPY_SIZE + 2 * MASK_REACH], masked[sizeof original], *bytes = original;
    size_t before = MIN(done, MASK_REACH), left = MIN(header->file_size - done, sizeof original),
           size = before + MIN(left, COPY_SIZE + MASK_REACH);

    if (input_read(&writer->snapshot->input, header->offset + done - before, original, size) !=
        size) {
        writer->failed =
            !error_set(writer->error, INQUEST_ERROR_SYSTEM,
                       "part of the core could not be read again; slim it from a file, not a pipe");
        return;
    }
    if (header->type == PT_LOAD)
        zero_span(writer->environment.initial, header->address + done - before, original, size);
    /* Read-only memory is not masked: it holds the modules' own bytes, by which their files are
     * checked. */
    if (header->type == PT_NOTE || header->flags & PF_W)
        secrets_mask(&writer->environment.secrets, original, bytes = masked, size);
    put(writer, bytes + before, MIN(left, COPY_SIZE));
}

static void put_contents(struct writer *writer, const struct elf_segment *header)
{
    put_zeros(writer, contents_offset(header, writer->position) - writer->position);
    /* Masking changes the notes, from which the id is worked out. */
    if (header->offset == ID_NOTE_OFFSET)
        return put_own_note(writer, NT_INQUEST_ID, writer->snapshot->id, ID_SIZE);
    if (header->offset == TEST_NOTE_OFFSET)
        return put_test_note(writer);
    for (uint64_t done = 0; done < header->file_size && !writer->failed; done += COPY_SIZE)
        put_part(writer, header, done);
}

static void put_core(struct writer *writer)
{
    struct byte_format format = writer->snapshot->header.format;
    uint64_t first = elf_header_size(format) + writer->headers.count * elf_segment_size(format),
             end = first;

    ARRAY_FOR_EACH (header, &writer->headers)
        end = contents_offset(header, end) + header->file_size;
    put_file_header(writer, end);
    ARRAY_FOR_EACH (header, &writer->headers) {
        first = contents_offset(header, first);
        put_segment_header(writer, header, first);
        first += header->file_size;
    }
    ARRAY_FOR_EACH (header, &writer->headers)
        put_contents(writer, header);
    if (writer->headers.count >= PN_XNUM)
        put_count_section(writer);
}

bool slim_write(struct frame_model *model, const char *last_words, const struct inquest_test *test,
                bool (*write)(void *context, const void *data, size_t size), void *context,
                struct inquest_error *error)
{
    struct module_map *map = model->unwinder->map;
    struct writer writer = {map->snapshot, write, context, error, .test = test};
    const struct truncation *truncation = &map->snapshot->truncation;
    struct selection selection;
    size_t next_span = 0;

    selection_init(&selection, model);
    writer.failed = selection.failed ? !error_no_memory(error)
                                     : !environment_init(&writer.environment, model, last_words,
                                                         &selection, error);
    ARRAY_FOR_EACH (notes, &map->snapshot->note_extents)
        add_header(&writer,
                   (struct elf_segment){PT_NOTE, .offset = notes->offset,
                                        .file_size = present(&writer, notes->offset, notes->size)});
    if (!map->snapshot->notes.has_original_id)
        add_header(&writer, (struct elf_segment){PT_NOTE, .offset = ID_NOTE_OFFSET,
                                                 .file_size = ID_NOTE_SIZE});
    if (test && (test->name || test->expected) && !map->snapshot->notes.test.is_present)
        add_header(&writer, (struct elf_segment){PT_NOTE, .offset = TEST_NOTE_OFFSET,
                                                 .file_size = TEST_NOTE_SIZE});
    ARRAY_FOR_EACH (segment, &map->snapshot->space.segments)
        add_segment(&writer, segment, &selection, &next_span);
    if (truncation->expected_size)
        add_header(&writer, (struct elf_segment){PT_TRUNCATION, .address = truncation->size,
                                                 .physical_address = truncation->expected_size});
    put_core(&writer);
    free(writer.headers.items);
    environment_deinit(&writer.environment);
    selection_deinit(&selection);
    return shortage_check() ? error_no_memory(error) : !writer.failed;
}
