#include "lib/modules/match.h"

#include <sys/param.h>

static bool find_bias(const struct snapshot *snapshot, const struct module *module,
                      const struct elf_layout *layout, uint64_t *bias)
{
    uint64_t entry = snapshot->notes.auxv[AT_ENTRY];

    if (module->bias_known) {
        *bias = module->bias;
        return true;
    }
    if (module->is_program) {
        *bias = entry ? entry - layout->header.entry : 0;
        return page_floor(snapshot, *bias) == *bias && (layout->header.type == ET_DYN || !*bias);
    }
    for (size_t i = 0; i < layout->count; i++) {
        const struct elf_segment *load = &layout->segments[i];
        if (load->type == PT_LOAD && page_floor(snapshot, load->offset) == module->first_offset) {
            *bias = module->info.start - page_floor(snapshot, load->address);
            return true;
        }
    }
    return false;
}

/* The ELF header itself is left out: stripping a file changes it. */
static bool first_page_agrees(struct snapshot *snapshot, const struct module *module,
                              const struct elf_file *file)
{
    const struct elf_segment *first = elf_layout_find(&module->layout, PT_LOAD);
    size_t skipped = elf_header_size(file->bytes.format);
    uint8_t page[CHUNK_SIZE];

    if (first->file_size <= skipped || first->flags & PF_W)
        return true;
    struct bytes expected = elf_file_bytes_at(file, first->address + skipped);
    size_t size = address_space_read(&snapshot->space, module->bias + first->address + skipped,
                                     page, MIN(sizeof page, first->file_size) - skipped);
    return size <= bytes_left(&expected) && memcmp(page, expected.at, size) == 0;
}

static bool byte_is_mapped_as(const struct snapshot *snapshot, const struct elf_segment *load,
                              uint64_t bias, uint64_t offset)
{
    uint64_t address = bias + load->address + offset;
    const struct segment *segment = address_space_segment(&snapshot->space, address);
    const struct file_mapping *file = snapshot_file_at(snapshot, address);

    if (file && file->offset + (address - file->start) != load->offset + offset)
        return false;
    if (segment && load->flags & PF_X)
        return segment->flags & PF_X;
    /* Old gdb leaves out read-only segments, and writes no NT_FILE either. */
    return segment || file || (!(load->flags & PF_W) && !snapshot->notes.file_count);
}

/* Code must end in the very page where the process's executable mapping does. */
static bool code_ends_alike(const struct snapshot *snapshot, const struct elf_segment *load,
                            uint64_t bias)
{
    uint64_t end = bias + load->address + load->memory_size;
    const struct segment *segment = address_space_segment(&snapshot->space, end - 1);

    /* The margin is for qemu-user, whose pages may be larger than those it reports. */
    return !(load->flags & PF_X) || !segment ||
           segment->end - end < MAX(snapshot->page_size, load->alignment);
}

static bool segments_agree(const struct snapshot *snapshot, const struct elf_layout *layout,
                           uint64_t bias)
{
    for (size_t i = 0; i < layout->count; i++) {
        const struct elf_segment *load = &layout->segments[i];
        if (load->type == PT_LOAD && load->file_size &&
            !(byte_is_mapped_as(snapshot, load, bias, 0) &&
              byte_is_mapped_as(snapshot, load, bias, load->file_size - 1) &&
              code_ends_alike(snapshot, load, bias)))
            return false;
    }
    return true;
}

/* The dynamic section is writable, so it is dumped even where no header is, and it is full of sizes
 * and addresses that change with the build. The loader adds the bias to some of them. */
static bool dynamic_section_agrees(struct snapshot *snapshot, const struct module *module,
                                   const struct elf_file *file, uint64_t bias)
{
    const struct elf_segment *dynamic = elf_layout_find(&file->layout, PT_DYNAMIC);

    if (!dynamic || (module->dynamic && module->dynamic != bias + dynamic->address))
        return !module->dynamic;
    struct bytes entries = elf_file_bytes_at(file, dynamic->address);
    size_t word_size = entries.format.word_size;
    for (uint64_t address = bias + dynamic->address;; address += 2 * word_size) {
        uint64_t tag = bytes_word(&entries), value = bytes_word(&entries), loaded_tag, loaded;
        if (tag == DT_NULL || !address_space_word(&snapshot->space, address, &loaded_tag) ||
            !address_space_word(&snapshot->space, address + word_size, &loaded))
            return true;
        if (tag != loaded_tag || (tag != DT_DEBUG && loaded != value &&
                                  loaded != ((value + bias) & word_mask(entries.format))))
            return false;
    }
}

static bool layout_agrees(struct snapshot *snapshot, const struct module *module,
                          const struct elf_file *file, uint64_t bias)
{
    uint64_t header_count = snapshot->notes.auxv[AT_PHNUM];

    return !(module->is_program && header_count && header_count != file->layout.count) &&
           segments_agree(snapshot, &file->layout, bias) &&
           dynamic_section_agrees(snapshot, module, file, bias);
}

struct match module_match(struct snapshot *snapshot, const struct module *module,
                          const struct elf_file *file)
{
    const struct elf_header *header = &file->layout.header;
    const char *build_id = file->identity.build_id;
    struct match match = {0};

    if (arch_for(header->machine, header->format) != snapshot->arch ||
        !elf_layout_find(&file->layout, PT_LOAD) ||
        !find_bias(snapshot, module, &file->layout, &match.bias))
        return match;
    if (module->info.build_id) {
        if (build_id && strcmp(build_id, module->info.build_id) == 0)
            match.evidence = "build-id";
    } else if (module->header_dumped) {
        if (first_page_agrees(snapshot, module, file) &&
            dynamic_section_agrees(snapshot, module, file, match.bias))
            match.evidence = "bytes";
    } else if (layout_agrees(snapshot, module, file, match.bias)) {
        match.evidence = "layout";
    }
    return match;
}
