#include "lib/modules/match.h"

#include "lib/modules/dumped_bytes.h"

#include <sys/param.h>

static const struct match other_build = {.objection = "is not the build that ran"};

static bool find_bias(const struct snapshot *snapshot, const struct module *module,
                      const struct elf_file *file, uint64_t *bias)
{
    const struct elf_layout *layout = &file->layout;
    uint64_t entry = snapshot->notes.auxv[AT_ENTRY];

    if (module->bias_known) {
        *bias = module->bias;
        return true;
    }
    if (module->is_program && (entry || !module->mapping)) {
        *bias = entry ? entry - layout->header.entry : 0;
        return page_floor(snapshot, *bias) == *bias && (layout->header.type == ET_DYN || !*bias);
    }
    for (size_t i = 0; i < layout->count; i++) {
        const struct elf_segment *load = &layout->segments[i];
        if (load->type == PT_LOAD &&
            page_floor(snapshot, load->offset) == module->first_offset - file->offset_in_archive) {
            *bias = module->info.start - page_floor(snapshot, load->address);
            return true;
        }
    }
    return false;
}

/* The rest of the ELF header is left out: stripping a file changes it. */
static bool headers_agree(const struct elf_layout *loaded, const struct elf_layout *stored)
{
    return loaded->header.entry == stored->header.entry && loaded->count == stored->count &&
           memcmp(loaded->segments, stored->segments, loaded->count * sizeof *loaded->segments) ==
               0;
}

static bool byte_is_mapped_as(const struct snapshot *snapshot, const struct elf_segment *load,
                              uint64_t bias, uint64_t offset, uint64_t offset_in_archive)
{
    uint64_t address = bias + load->address + offset;
    const struct segment *segment = address_space_segment(&snapshot->space, address);
    const struct file_mapping *file = snapshot_file_at(snapshot, address);

    if (file && file_mapping_offset(file, address) != offset_in_archive + load->offset + offset)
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
    /* The file may have been taken out of the archive that it was mapped from. */
    const struct elf_segment *first = elf_layout_find(layout, PT_LOAD);
    const struct file_mapping *file = snapshot_file_at(snapshot, bias + first->address);
    uint64_t start = file ? file_mapping_offset(file, bias + first->address) - first->offset : 0;

    for (size_t i = 0; i < layout->count; i++) {
        const struct elf_segment *load = &layout->segments[i];
        if (load->type == PT_LOAD && load->file_size &&
            !(byte_is_mapped_as(snapshot, load, bias, 0, start) &&
              byte_is_mapped_as(snapshot, load, bias, load->file_size - 1, start) &&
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

static struct match match_without_build_id(struct snapshot *snapshot, const struct module *module,
                                           const struct elf_file *file, uint64_t bias)
{
    struct match match = {module->header_dumped ? "bytes" : "layout", .bias = bias};

    if (module->header_dumped ? !headers_agree(&module->layout, &file->layout) ||
                                    !dynamic_section_agrees(snapshot, module, file, bias)
                              : !layout_agrees(snapshot, module, file, bias))
        return other_build;
    switch (dumped_bytes_compare(snapshot, file, bias)) {
    case BYTES_DIFFER:
        return (struct match){
            .objection =
                "differs from the process's memory, so it is another build or was patched there"};
    case BYTES_PATCHED:
        match.doubt = "there is no build-id, and a few bytes differ, as after a patch in memory";
        break;
    case BYTES_INCONCLUSIVE:
        match.doubt = !file->identity.build_id
                          ? "it has no build-id (link with --build-id), and the core lacks its code"
                          : "the core holds neither its build-id nor its code";
        break;
    case BYTES_IDENTICAL:
        break;
    }
    return match;
}

struct match module_match(struct snapshot *snapshot, const struct module *module,
                          const struct elf_file *file)
{
    const struct elf_header *header = &file->layout.header;
    const char *build_id = file->identity.build_id;
    uint64_t bias;

    if (arch_for(header->machine, header->format) != snapshot->arch)
        return (struct match){.objection = "is for another architecture"};
    if (!elf_layout_find(&file->layout, PT_LOAD) || !find_bias(snapshot, module, file, &bias))
        return other_build;
    if (!module->info.build_id)
        return match_without_build_id(snapshot, module, file, bias);
    return build_id && strcmp(build_id, module->info.build_id) == 0
               ? (struct match){"build-id", .bias = bias}
               : other_build;
}
