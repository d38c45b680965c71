#include "lib/arch/arch.h"

#include "lib/base/array.h"

#include <sys/param.h>

static const struct arch *const arches[] = {
    &arch_aarch64, &arch_arm,     &arch_i386,  &arch_loongarch64,
    &arch_ppc64le, &arch_riscv64, &arch_s390x, &arch_x86_64,
};

const struct arch *arch_for(uint16_t machine, struct byte_format format)
{
    for (size_t i = 0; i < LENGTH(arches); i++) {
        const struct note_layout *notes = arches[i]->notes;
        if (notes->machine == machine && notes->format.word_size == format.word_size &&
            notes->format.big_endian == format.big_endian)
            return arches[i];
    }
    return NULL;
}

const struct arch *arch_named(const char *name, bool big_endian)
{
    for (size_t i = 0; i < LENGTH(arches); i++)
        if (strcmp(arches[i]->notes->arch, name) == 0 &&
            arches[i]->notes->format.big_endian == big_endian)
            return arches[i];
    return NULL;
}

size_t arch_map_size(const struct arch *arch, const struct register_map *map)
{
    size_t slots = MAX(map->pc_slot, map->status_slot) + 1u;

    for (const struct register_span *span = map->spans; span->count; span++)
        slots = MAX(slots, (size_t)span->slot + span->count);
    return slots * arch_word_size(arch);
}

static uint64_t read_slot(const struct arch *arch, const uint8_t *words, size_t slot)
{
    return bytes_decode(words + slot * arch_word_size(arch), arch_word_size(arch),
                        arch->notes->format);
}

static uint64_t read_pc(const struct arch *arch, const struct register_map *map,
                        const uint8_t *words)
{
    bool is_second_set = read_slot(arch, words, map->status_slot) & arch->mode_flag;

    return read_slot(arch, words, map->pc_slot) | is_second_set;
}

uint64_t arch_read_registers(const struct arch *arch, const struct register_map *map,
                             const uint8_t *words, uint64_t values[REGISTER_COUNT], uint64_t *pc)
{
    uint64_t set = 0;

    for (const struct register_span *span = map->spans; span->count; span++)
        for (size_t i = 0; i < span->count; i++) {
            values[span->number + i] = read_slot(arch, words, span->slot + i);
            set |= REGISTER_BIT(span->number + i);
        }
    *pc = read_pc(arch, map, words);
    return set;
}

uint64_t arch_thread_pc(const struct arch *arch, const struct thread_note *thread)
{
    return read_pc(arch, &arch->thread_map, thread->general);
}

uint64_t arch_thread_sp(const struct arch *arch, const struct thread_note *thread)
{
    uint64_t values[REGISTER_COUNT] = {0}, pc;

    arch_read_registers(arch, &arch->thread_map, thread->general, values, &pc);
    return values[arch->sp];
}

struct signal_note arch_read_signal(const struct arch *arch, const struct signal_layout *layout,
                                    struct bytes frame, uint64_t sp)
{
    size_t offset = layout->find_info ? layout->find_info(frame, sp) : layout->info;
    struct signal_note info =
        layout->has_info ? signal_note_parse(bytes_from(frame, offset)) : (struct signal_note){0};

    if (!layout->read_trap)
        return info;
    /* A siginfo that was not filled in is whatever lay on the stack, so it must agree with the
     * trap. */
    struct signal_note trap = layout->read_trap(frame);
    bool is_same_kind =
        info.number == trap.number || (info.number == LINUX_SIGBUS && trap.number == LINUX_SIGSEGV);
    return trap.code == SOME_FAULT && is_same_kind && info.code > 0 &&
                   arch_data_address(arch, info.address) == arch_data_address(arch, trap.address)
               ? info
               : trap;
}
