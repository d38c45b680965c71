/* Input: an architecture, then the memory of a process that has no NT_FILE. Its small pages are
 * code and data by turns, and the program's header comes first. */
#include "lib/base/io.h"
#include "lib/modules/discovery.h"
#include "tests/fuzz/fuzz.h"

#include <sys/mman.h>

enum { BASE = 0x10000, SMALL_PAGE = 512 };

static void map_memory(struct snapshot *snapshot, struct bytes memory)
{
    struct address_space *space = &snapshot->space;
    size_t size = bytes_left(&memory);

    snapshot->input = (struct input){.fd = memfd_create("memory", MFD_CLOEXEC), .size = size};
    assert(write_at(snapshot->input.fd, memory.at, size, 0));
    space->input = &snapshot->input;
    space->format = memory.format;
    for (size_t at = 0; at < size; at += SMALL_PAGE)
        assert(address_space_add(
            space, &(struct elf_segment){PT_LOAD, PF_R | (at / SMALL_PAGE % 2 ? PF_W : PF_X), at,
                                         BASE + at, 0, SMALL_PAGE, SMALL_PAGE}));
    assert(address_space_seal(space));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct bytes input = fuzz_input(data, size);
    const struct arch *arch = fuzz_take_arch(&input);
    struct snapshot snapshot = {
        .header = {input.format, .machine = arch->notes->machine},
        .arch = arch,
        .notes.auxv = {[AT_PHDR] = BASE + elf_header_size(input.format), [AT_ENTRY] = BASE},
        .page_size = SMALL_PAGE,
    };
    struct image_set images = {0};
    struct inquest_error error;
    struct module_map map;
    struct finder finder;

    map_memory(&snapshot, input);
    assert(finder_init(&finder, &(struct inquest_options){.sysroot = "fixtures/cores"}, &error));
    module_map_init(&map, &snapshot, &finder, &images);
    ARRAY_FOR_EACH (module, &map.modules) {
        assert((*module)->info.start < (*module)->info.end);
        assert(module == map.modules.items || module[-1]->info.start <= (*module)->info.start);
        module_image(&map, *module);
    }
    module_map_deinit(&map);
    image_set_deinit(&images);
    finder_deinit(&finder);
    snapshot_deinit(&snapshot);
    return 0;
}
