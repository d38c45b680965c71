/* What is mapped at an address, by the core and by the modules' own headers. */
#include "lib/fault/inquiry.h"

bool fault_find_mapping(struct module_map *map, uint64_t address, struct segment *mapping)
{
    const struct segment *segment = address_space_segment(&map->snapshot->space, address);

    if (segment) {
        *mapping = *segment;
        return true;
    }
    /* gdb leaves out the segments that it does not dump, so a module's own headers count too. */
    const struct module *module = module_map_find(map, address);
    const struct elf_segment *load =
        module ? elf_layout_load_at(&module->layout, address - module->bias) : NULL;
    const struct file_mapping *file = snapshot_file_at(map->snapshot, address);
    if (load)
        *mapping = (struct segment){module->bias + load->address,
                                    module->bias + load->address + load->memory_size, load->flags};
    else if (file)
        *mapping = (struct segment){file->start, file->end, PF_R};
    return load || file;
}

const struct elf_section *fault_find_section(struct module_map *map, uint64_t address)
{
    struct module *module = module_map_find(map, address);
    struct image *image = module_image(map, module);
    const struct elf_file *file = image ? image->binary : NULL;

    for (size_t i = 0; file && i < file->section_count; i++)
        if ((file->sections[i].flags & (SHF_ALLOC | SHF_TLS)) == SHF_ALLOC &&
            address - module->bias - file->sections[i].address < file->sections[i].size)
            return &file->sections[i];
    return NULL;
}
