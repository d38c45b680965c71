/* What a bad address is: where it lies among the mappings, and what its bytes look like. */
#include "lib/fault/inquiry.h"

#include <ctype.h>

enum { BEFORE_NULL = 4 << 10, JUST_PAST = 4 << 10, MIN_TEXT_LENGTH = 7 };

/* What allocators and compilers fill unused memory with, where that is also a letter: jemalloc's
 * freed memory, and Linux's. Any other repeated byte counts too. */
static const char poison_letters[] = "Zk";
static const uint32_t poison_words[] = {0xdeadbeef, 0xbaadf00d, 0xdeadc0de,
                                        0xfeeefeee, 0xdeadbabe, 0xdead0000};

bool address_is_near_null(uint64_t address, struct byte_format format)
{
    return address < NULL_REGION || address > word_mask(format) - BEFORE_NULL;
}

/* The pointer's lowest bytes are not compared: it may have had an offset added, or been aligned. */
static bool is_poison(uint64_t pointer, unsigned word_size)
{
    uint8_t byte = (uint8_t)(pointer >> 8 * (word_size - 1));
    unsigned ignored = word_size == 8 ? 16 : 8;

    for (size_t i = 0; i < LENGTH(poison_words); i++)
        if (pointer - poison_words[i] < 256 || pointer >> 32 == poison_words[i])
            return true;
    return byte && (!isprint(byte) || strchr(poison_letters, byte)) &&
           pointer >> ignored == low_bytes(byte * 0x0101010101010101ull, word_size) >> ignored;
}

/* Four bytes are too few to tell punctuation from chance. */
static bool is_text(uint64_t pointer, struct byte_format format)
{
    uint8_t bytes[8];
    unsigned length = 0;

    bytes_encode(bytes, format.word_size, format, pointer);
    while (length < format.word_size && bytes[length] < 0x80 &&
           (format.word_size == 8 ? isprint(bytes[length])
                                  : isalnum(bytes[length]) || bytes[length] == ' '))
        length++;
    return length == format.word_size || (length == MIN_TEXT_LENGTH && !bytes[length]);
}

static bool starts_a_stack(const struct snapshot *snapshot, uint64_t address)
{
    for (size_t i = 0; i < snapshot->notes.thread_count; i++) {
        const struct segment *stack = snapshot_stack_segment(
            snapshot, arch_thread_sp(snapshot->arch, &snapshot->notes.threads[i]));
        if (stack && stack->start == address)
            return true;
    }
    return false;
}

static bool is_just_past_mapping(struct module_map *map, uint64_t address)
{
    uint64_t boundary = address & ~(JUST_PAST - 1ull);
    struct segment below;

    return fault_find_mapping(map, boundary - 1, &below) && below.flags & PF_R &&
           below.end <= address;
}

/* Constants may share a segment with the code. */
static bool is_in_code_section(struct module_map *map, uint64_t address)
{
    const struct elf_section *section = fault_find_section(map, address);

    return section && section->flags & SHF_EXECINSTR;
}

static const char *kind_of_mapped(const struct inquiry *inquiry, uint64_t address,
                                  const struct segment *mapping)
{
    const struct inquest_fault *fault = inquiry->fault;
    struct module_map *map = inquiry->unwinder->map;

    if (!mapping->flags)
        return starts_a_stack(map->snapshot, mapping->end) ? "guard-page"
               : is_just_past_mapping(map, address)        ? "past-mapping"
                                                           : "no-access";
    /* Since Linux 6.13 a guard can be a page within the stack's own mapping. */
    if (strcmp(inquiry->scene->signal->code_name ?: "", "SEGV_MAPERR") == 0 &&
        starts_a_stack(map->snapshot, mapping->start))
        return "guard-page";
    if (strcmp(fault->access, "call") == 0)
        return mapping->flags & PF_X ? NULL : "data";
    if (strcmp(fault->access, "write") == 0 && !(mapping->flags & PF_W))
        return mapping->flags & PF_X && is_in_code_section(map, address) ? "code" : "read-only";
    return !inquiry->scene->signal->has_address && fault->size && address % fault->size
               ? "misaligned"
               : NULL;
}

void address_classify(struct inquiry *inquiry, uint64_t pointer)
{
    struct module_map *map = inquiry->unwinder->map;
    struct byte_format format = map->snapshot->space.format;
    uint64_t address = arch_data_address(map->snapshot->arch, inquiry->fault->address);
    const char *code = inquiry->scene->signal->code_name;
    const char **kind = &inquiry->fault->address_kind;
    struct segment mapping;

    if (fault_find_mapping(map, address, &mapping))
        *kind = kind_of_mapped(inquiry, address, &mapping);
    else if (address_is_near_null(address, format) || !pointer)
        *kind = "null";
    else if (is_poison(pointer, format.word_size))
        *kind = "poison";
    else if (is_text(pointer, format))
        *kind = "text";
    else if (code && strcmp(code, "SI_KERNEL") == 0)
        *kind = "non-canonical";
    /* The core may leave out a mapping, but the kernel has said whether there was one. */
    else if (code ? strcmp(code, "SEGV_MAPERR") == 0 : !inquiry->unwinder->lacks_mappings)
        *kind = !inquiry->unwinder->lacks_mappings && is_just_past_mapping(map, address)
                    ? "past-mapping"
                    : "unmapped";
}
