#include "lib/triage/own_fatal/callers.h"

#include "lib/base/cleanup.h"
#include "lib/triage/calls/call_arguments.h"
#include "lib/triage/calls/call_values.h"
#include "lib/unwind/locator/paths.h"

#include <endian.h>
#include <sys/param.h>

enum { MAX_LITERAL_ARGUMENTS = 6, NEARBY_CODE = 32 << 10, SHORT_CALL_SIZE = 5 };

static struct call_arguments passed_by(const struct triage *triage,
                                       const struct inquest_named_frame *caller)
{
    return (struct call_arguments){triage, frame_index(triage, caller) - 1, .is_direct = true};
}

bool passes_own_location(const struct triage *triage, const struct inquest_named_frame *frame)
{
    struct call_arguments arguments = passed_by(triage, frame);
    return call_place(&arguments, frame->location).file;
}

bool passes_literal(const struct triage *triage, const struct inquest_named_frame *frame)
{
    struct call_arguments arguments = passed_by(triage, frame);

    for (unsigned i = 0; i < MAX_LITERAL_ARGUMENTS && frame->kind != INQUEST_FRAME_TAIL_CALL; i++)
        if (call_literal(&arguments, i))
            return true;
    return false;
}

struct search {
    const struct triage *triage;
    const struct inquest_named_frame *caller;
    uint64_t goals[2]; /* the function's entry, and the address by which its caller reached it */
    uint64_t mode;     /* what makes an address of its code into a code pointer */
    struct module *module;
    struct image *image;
};

/* A caller that is inlined has copies of one call, which its line shows to be the same. */
static bool is_another_call(const struct search *search, uint64_t address, size_t size)
{
    const struct inquest_named_frame *caller = search->caller;
    uint64_t own = caller->jump ?: caller->machine->lookup_address;

    if (own - address < size)
        return false;
    const struct naming *naming = image_symbolize(search->image, address - search->module->bias);
    const struct inquest_location *here = caller->location,
                                  *there = naming ? naming->locations : NULL;
    return there && (!here->line || there->line != here->line ||
                     strcmp(there->function ?: "", here->function ?: "") != 0);
}

/* Decoding at every byte would be slow. Where instructions can start at any, a call or a jump is an
 * opcode and then 32 bits of distance from its end. */
static bool may_lead_to(const uint8_t *bytes, uint64_t address, const uint64_t goals[2])
{
    uint32_t distance;

    memcpy(&distance, bytes + 1, sizeof distance);
    uint32_t target = (uint32_t)address + SHORT_CALL_SIZE + le32toh(distance);
    return target == (uint32_t)goals[0] || target == (uint32_t)goals[1];
}

/* Only nearby code is read, since a helper that is used at all widely is used there too. */
static bool is_called_near(const struct search *search, uint64_t near)
{
    const uint64_t *goals = search->goals;
    struct code *code = &search->triage->unwinder->code;
    const struct inquest_module *module = &search->module->info;
    struct function_bounds self = triage_function_bounds(search->triage, goals[0]);
    AUTO_FREE uint8_t *bytes = malloc((size_t)2 * NEARBY_CODE);
    unsigned alignment = code->arch->instruction_alignment;

    if (!bytes || near < module->start || near >= module->end)
        return false;
    uint64_t start = (near - MIN(near - module->start, NEARBY_CODE)) & ~3ull;
    size_t size = memory_read(search->triage->modules, start, bytes,
                              MIN(module->end - start, (size_t)2 * NEARBY_CODE));
    for (size_t offset = 0; offset + SHORT_CALL_SIZE <= size; offset += alignment) {
        uint64_t at = start + offset;
        if (alignment == 1 && !may_lead_to(bytes + offset, at, goals))
            continue;
        struct instruction instruction = {0};
        if (code->arch->decode(&code->reader, at + search->mode, &instruction) &&
            (instruction.target == goals[0] || instruction.target == goals[1]) &&
            !bounds_hold(&self, at + search->mode) && is_another_call(search, at, instruction.size))
            return true;
    }
    return false;
}

bool has_other_caller(const struct triage *triage, const struct inquest_named_frame *caller,
                      uint64_t entry, uint64_t target)
{
    uint64_t address = arch_code_address(triage->unwinder->arch, entry);
    struct search search = {triage,
                            caller,
                            {entry, target},
                            entry - address,
                            module_map_find(triage->modules, address)};

    search.image = module_image(triage->modules, search.module);
    return search.image && (is_called_near(&search, caller->machine->pc) ||
                            (MAX(address, caller->machine->pc) - MIN(address, caller->machine->pc) >
                                 NEARBY_CODE / 2 &&
                             is_called_near(&search, address)));
}
