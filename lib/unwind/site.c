#include "lib/elf/symbol_table.h"
#include "lib/unwind/frame.h"
#include "lib/unwind/tables/cfi.h"
#include "lib/unwind/tables/exidx.h"

/* Enough to walk two gigabytes of stack in the smallest frames. */
static const uint64_t MAX_STEPS = 1 << 27;

static size_t read_code(void *map, uint64_t address, void *buffer, size_t size)
{
    return memory_read(map, address, buffer, size);
}

static bool read_pointer(void *map, uint64_t address, uint64_t *pointer)
{
    return memory_word(map, address, pointer) && memory_is_executable(map, *pointer);
}

static struct function_bounds function_at(void *context, uint64_t pointer)
{
    struct module_map *map = context;
    const struct arch *arch = map->snapshot->arch;
    uint64_t address = arch_code_address(arch, pointer);
    struct module *module = module_map_find(map, address);
    struct image *image = module_image(map, module);
    const struct segment *segment = address_space_segment(&map->snapshot->space, address);

    if (!image)
        return (struct function_bounds){.start = segment ? segment->start : 0};
    return symbol_table_function(image_symbols(image), address - module->bias,
                                 module->bias + (pointer - address));
}

bool unwinder_init(struct unwinder *unwinder, struct module_map *map)
{
    struct snapshot *snapshot = map->snapshot;
    const struct arch *arch = snapshot->arch;
    const struct address_space *space = &snapshot->space;
    uint64_t main_stack = snapshot->notes.auxv[AT_RANDOM];

    *unwinder = (struct unwinder){
        .map = map,
        .space = &snapshot->space,
        .arch = arch,
        .address_mask = word_mask(space->format),
        .return_address_mask = word_mask(space->format),
        .code = {arch, {read_code, map}, function_at, read_pointer},
        .steps_left = MAX_STEPS,
        .lacks_mappings =
            !space->segments.count || (main_stack && !address_space_segment(space, main_stack)),
    };
    if (arch->authentication_bits && space->segments.count)
        unwinder->return_address_mask &= ~arch->authentication_bits(
            snapshot->notes.threads, space->segments.items[space->segments.count - 1].end - 1);
    unwinder->no_code = ARENA_NEW(&unwinder->arena, struct site);
    unwinder->unlisted_code =
        arena_copy(&unwinder->arena, &(struct site){.executable = true}, sizeof(struct site));
    return unwinder->no_code && unwinder->unlisted_code;
}

void unwinder_deinit(struct unwinder *unwinder)
{
    code_deinit(&unwinder->code);
    table_deinit(&unwinder->sites[0]);
    table_deinit(&unwinder->sites[1]);
    arena_deinit(&unwinder->arena);
}

static uint64_t lookup_address(const struct arch *arch, struct position position)
{
    return arch_code_address(arch, position.pc) - position.in_call;
}

uint64_t frame_lookup_address(const struct unwinder *unwinder, const struct frame *frame)
{
    /* A trampoline is returned to, but makes no call. */
    return lookup_address(unwinder->arch,
                          (struct position){frame->pc, !frame->interrupted && !frame->signal});
}

static void site_init(struct unwinder *unwinder, struct site *site)
{
    uint64_t address = lookup_address(unwinder->arch, site->position);
    uint64_t pc = arch_code_address(unwinder->arch, site->position.pc);
    uint8_t byte;

    /* A trampoline can be at the very start of its mapping. */
    if (!memory_is_executable(unwinder->map, address))
        address = pc;
    site->executable = memory_is_executable(unwinder->map, address) &&
                       pc % unwinder->arch->instruction_alignment == 0;
    if (!site->executable)
        return;
    site->module = module_map_find(unwinder->map, address);
    site->readable = memory_read(unwinder->map, address, &byte, 1);
    site->trampoline = trampoline_at(unwinder, pc);
    if (site->position.in_call && site->readable)
        site->call = code_call_before(&unwinder->code, site->position.pc);
}

struct site *site_at(struct unwinder *unwinder, uint64_t pc, bool interrupted)
{
    struct site *site = table_get(&unwinder->sites[interrupted], pc);

    if (site)
        return site;
    site = ARENA_NEW(&unwinder->arena, struct site);
    if (!site || !table_put(&unwinder->sites[interrupted], pc, site))
        return unwinder->no_code;
    site->position = (struct position){pc, !interrupted};
    site_init(unwinder, site);
    return site;
}

enum inquest_step site_read_row(struct unwinder *unwinder, const struct site *site,
                                const struct arch *arch, enum row_source source, struct row *row)
{
    struct image *image = module_image(unwinder->map, site->module);
    uint64_t address =
        lookup_address(unwinder->arch, site->position) - (image ? site->module->bias : 0);
    bool found;

    if (source == ROW_CFI && image)
        return cfi_row(image, arch, address, row);
    if (source == ROW_EXIDX)
        found = image && image->binary && exidx_row(image->binary, address, row);
    else
        found = source == ROW_LOCATOR && site->readable &&
                locator_row(&unwinder->code, site->position, row);
    return found ? INQUEST_STEP_FRAME : INQUEST_STEP_NO_UNWIND_INFO;
}

const struct site_row *site_find_row(struct unwinder *unwinder, struct site *site,
                                     enum row_source source)
{
    struct site_row *result = &site->rows[source];
    struct row row;

    result->sought = true;
    result->status = site_read_row(unwinder, site, unwinder->arch, source, &row);
    if (result->status > 0 && !(result->row = arena_copy(&unwinder->arena, &row, sizeof row)))
        result->status = INQUEST_STEP_LIMIT;
    return result;
}
