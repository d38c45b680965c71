#include "lib/modules/dumped_bytes.h"

#include <sys/param.h>

enum {
    /* A patch or a hook changes less than one part in so many. A rebuild moves far more. */
    PATCH_RATIO = 16,
    MAX_BREAKPOINTS = 8,
    MAX_POINTER_BYTES = 64 << 10,
};

struct comparison {
    struct snapshot *snapshot;
    const struct elf_file *file;
    uint64_t bias;
    uint64_t compared, different, breakpoints;
    bool lacks_code, lacks_any;
    bool read_only_differs, read_only_first_page_differs;
};

static size_t read_dumped(void *space, uint64_t address, void *buffer, size_t size)
{
    return address_space_read(space, address, buffer, size);
}

/* A tracer, as ours in `run`, writes a few one-byte instructions that stop the program. */
static bool count_as_breakpoint(struct comparison *state, uint64_t address)
{
    struct instruction instruction = {0};
    bool is_breakpoint =
        state->breakpoints < MAX_BREAKPOINTS &&
        state->snapshot->arch->decode(&(struct code_reader){read_dumped, &state->snapshot->space},
                                      address, &instruction) &&
        instruction.size == 1 && instruction.flow == FLOW_STOP;

    state->breakpoints += is_breakpoint;
    return is_breakpoint;
}

static void compare_chunk(struct comparison *state, const struct elf_segment *load, uint64_t offset,
                          size_t size)
{
    struct address_space *space = &state->snapshot->space;
    uint64_t address = state->bias + load->address + offset;
    struct bytes stored = elf_file_bytes_at(state->file, load->address + offset);
    uint8_t dumped[CHUNK_SIZE];
    size_t different = 0;

    if (!address_space_is_at_hand(space, address) ||
        address_space_read(space, address, dumped, size) != size) {
        state->lacks_any = true;
        state->lacks_code |= !!(load->flags & PF_X);
        return;
    }
    if (size > bytes_left(&stored))
        different = size;
    else if (memcmp(dumped, stored.at, size) != 0)
        for (size_t i = 0; i < size; i++)
            different += dumped[i] != stored.at[i] &&
                         !(load->flags & PF_X && count_as_breakpoint(state, address + i));
    state->compared += size;
    state->different += different;

    const struct segment *segment = address_space_segment(space, address);
    if (different && !(segment && segment->flags & PF_W)) {
        state->read_only_differs = true;
        state->read_only_first_page_differs |= load->offset + offset < state->snapshot->page_size;
    }
}

static void compare_segment(struct comparison *state, const struct elf_segment *load)
{
    /* The ELF header is left out: stripping a file changes it. */
    uint64_t offset = load->offset ? 0 : elf_header_size(state->file->bytes.format);
    uint64_t end = MIN(load->file_size, bytes_left(&state->file->bytes));

    for (size_t size; offset < end; offset += size) {
        size = MIN(end - offset, CHUNK_SIZE - (state->bias + load->address + offset) % CHUNK_SIZE);
        compare_chunk(state, load, offset, size);
    }
}

static bool is_code(const struct elf_file *file, uint64_t address)
{
    const struct elf_segment *load = elf_layout_load_at(&file->layout, address);
    return load && load->flags & PF_X && address >= file->code_start;
}

/* Virtual tables and lists of constructors are relocated, so they are dumped where code is not.
 * They show where functions were. */
static bool code_pointers_agree(const struct comparison *state)
{
    static const char *const tables[] = {".data.rel.ro", ".init_array", ".fini_array"};
    struct address_space *space = &state->snapshot->space;
    uint64_t compared = 0, different = 0, word_size = space->format.word_size;

    for (size_t i = 0; i < LENGTH(tables); i++) {
        const struct elf_section *section = elf_file_section(state->file, tables[i]);
        for (uint64_t at = 0; section && at < MIN(section->size, MAX_POINTER_BYTES);
             at += word_size) {
            uint64_t stored = bytes_at(section->stored, at, word_size), dumped;
            uint64_t address = state->bias + section->address + at;
            if (stored && is_code(state->file, stored) &&
                address_space_is_at_hand(space, address) &&
                address_space_word(space, address, &dumped) &&
                is_code(state->file, dumped - state->bias)) {
                compared++;
                different += dumped - state->bias != stored;
            }
        }
    }
    /* One pointer may have been hooked. Functions that change places make at least two differ. */
    return different <= MAX(1, compared / PATCH_RATIO);
}

/* Go's own id is a hash of the program, as good as a build-id. */
static bool has_dumped_go_id(const struct comparison *state)
{
    const struct elf_section *note = elf_file_section(state->file, ".note.go.buildid");
    return note && address_space_is_at_hand(&state->snapshot->space, state->bias + note->address);
}

/* Of a file's mappings the kernel dumps the first page, and any that was written to. So pages that
 * differ were written to if they are still writable, or if others were left out. */
static bool were_written_to(const struct comparison *state)
{
    return !state->read_only_differs || (state->lacks_any && !state->read_only_first_page_differs);
}

enum byte_comparison dumped_bytes_compare(struct snapshot *snapshot, const struct elf_file *file,
                                          uint64_t bias)
{
    struct comparison state = {snapshot, file, bias};

    for (size_t i = 0; i < file->layout.count; i++)
        if (file->layout.segments[i].type == PT_LOAD && !(file->layout.segments[i].flags & PF_W))
            compare_segment(&state, &file->layout.segments[i]);
    if (!code_pointers_agree(&state))
        return BYTES_DIFFER;
    if (!state.different)
        return state.lacks_code && !has_dumped_go_id(&state) ? BYTES_INCONCLUSIVE : BYTES_IDENTICAL;
    return were_written_to(&state) && state.different <= state.compared / PATCH_RATIO
               ? BYTES_PATCHED
               : BYTES_DIFFER;
}
