#include "lib/modules/module.h"

#include "lib/base/bisect.h"

#include <sys/param.h>

struct module *module_map_find(const struct module_map *map, uint64_t address)
{
    size_t below =
        COUNT_LEADING(map->modules.count, i, map->modules.items[i]->info.start <= address);
    struct module *module = below ? map->modules.items[below - 1] : NULL;

    while (module && address >= module->info.end)
        module = module->around;
    return module;
}

static size_t read_from_file(struct module_map *map, uint64_t address, void *buffer, size_t size)
{
    struct module *module = module_map_find(map, address);
    const struct image *image = module_image(map, module);

    /* A copy made from the core has zeros for what was not dumped. */
    if (!image || !image->binary || !image->binary->stamp.inode)
        return 0;
    const struct elf_segment *load =
        elf_layout_load_at(&image->binary->layout, address - module->bias);
    /* The process may have changed what was writable. */
    if (!load || load->flags & PF_W)
        return 0;
    return elf_file_read((void *)image->binary, address - module->bias, buffer, size);
}

size_t memory_read(struct module_map *map, uint64_t address, void *buffer, size_t size)
{
    size_t done = 0, got = 1;

    for (; done < size && got; done += got) {
        uint8_t *out = (uint8_t *)buffer + done;
        uint64_t at = address + done;
        got = address_space_read(&map->snapshot->space, at, out, size - done);
        /* A chunk at a time, since the core may have the next one. */
        if (!got)
            got = read_from_file(map, at, out, MIN(size - done, CHUNK_SIZE - at % CHUNK_SIZE));
    }
    return done;
}

bool memory_word(struct module_map *map, uint64_t address, uint64_t *word)
{
    struct byte_format format = map->snapshot->space.format;
    uint8_t bytes[8];

    if (memory_read(map, address, bytes, format.word_size) != format.word_size)
        return false;
    *word = bytes_decode(bytes, format.word_size, format);
    return true;
}

uint64_t memory_number(struct module_map *map, uint64_t address, size_t size)
{
    uint8_t bytes[8] = {0};

    return memory_read(map, address, bytes, size) == size
               ? bytes_decode(bytes, size, map->snapshot->space.format)
               : 0;
}

bool memory_string(struct module_map *map, uint64_t address, char *text, size_t size)
{
    /* In small steps, so as not to ask a stream for pages past the string's end. */
    enum { STEP = 256 };

    for (size_t done = 0, got; done < size; done += got) {
        got = memory_read(map, address + done, text + done,
                          MIN(size - done, STEP - (address + done) % STEP));
        if (!got)
            break;
        if (memchr(text + done, '\0', got))
            return true;
    }
    return false;
}

bool memory_is_executable(struct module_map *map, uint64_t address)
{
    const struct segment *segment = address_space_segment(&map->snapshot->space, address);

    if (segment)
        return segment->flags & PF_X;
    /* gdb leaves out the segments that it does not dump. */
    const struct module *module = module_map_find(map, address);
    if (!module || !module->layout.count)
        return module;
    const struct elf_segment *load = elf_layout_load_at(&module->layout, address - module->bias);
    return load && load->flags & PF_X;
}
