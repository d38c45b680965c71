#include "cmd/run/code_sites.h"

#include "lib/arch/arch.h"
#include "lib/base/array.h"
#include "lib/base/cleanup.h"
#include "lib/elf/symbol_table.h"

#include <string.h>
#include <sys/param.h>

enum { CALL_WRITE = 1, CALL_CLONE = 56, CALL_PTRACE = 101 };
enum { RAX, GENERAL_REGISTERS = 16 };
/* Decoding that starts within an instruction falls into step long before it has gone this far. */
enum { RUN_UP = 128, OBJECT_SIZE = 16 << 10 };

/* By the numbers that instructions give them. */
static const uint8_t dwarf_numbers[GENERAL_REGISTERS] = {0, 2, 1,  3,  7,  6,  4,  5,
                                                         8, 9, 10, 11, 12, 13, 14, 15};

static bool decode(const struct elf_file *file, uint64_t address, struct instruction *instruction)
{
    *instruction = (struct instruction){0};
    return arch_x86_64.decode(&(struct code_reader){elf_file_read, (void *)file}, address,
                              instruction);
}

static struct code_site site_at(const struct elf_file *file, const uint8_t *code, uint8_t size)
{
    return (struct code_site){(uint64_t)(code - file->bytes.at), .first_byte = *code, .size = size};
}

/* `origins` has, for each register, the instruction whose constant it holds; or one of size 0. */
static void follow(const struct elf_file *file, const uint8_t *code,
                   const struct instruction *instruction,
                   struct code_site origins[GENERAL_REGISTERS])
{
    uint8_t prefix = (*code & 0xf0) == 0x40 ? *code : 0;
    const uint8_t *opcode = code + (prefix != 0);
    size_t size = instruction->size - (prefix != 0), high = prefix & 1 ? 8 : 0;
    bool stays = instruction->flow == FLOW_NEXT || instruction->flow == FLOW_JUMP;
    uint64_t written = stays ? instruction_writes(instruction) : ~0ull;

    for (size_t i = 0; i < GENERAL_REGISTERS; i++)
        if (written & REGISTER_BIT(dwarf_numbers[i]))
            origins[i].size = 0;
    if (size == 2 && *opcode == 0x89 && opcode[1] >= 0xc0) {
        origins[high + (opcode[1] & 7)] = origins[(prefix & 4 ? 8 : 0) + (opcode[1] >> 3 & 7)];
    } else if ((size == 5 && (*opcode & 0xf8) == 0xb8) ||
               (size == 6 && *opcode == 0xc7 && opcode[1] >= 0xc0)) {
        struct code_site load = site_at(file, code, instruction->size);
        load.target = (uint8_t)(high + (opcode[size - 5] & 7));
        load.number = (uint32_t)bytes_decode(opcode + size - 4, 4, (struct byte_format){0});
        origins[load.target] = load;
    }
}

/* Its kind is 0 unless a system call of interest is made at `call`, an offset into the segment. */
static struct code_site site_for_call(const struct elf_file *file, uint64_t segment,
                                      const uint8_t *code, size_t call)
{
    struct code_site origins[GENERAL_REGISTERS] = {0};
    struct instruction instruction;
    size_t at = call - MIN(call, RUN_UP);

    while (at < call) {
        bool is_valid = decode(file, segment + at, &instruction);
        if (is_valid)
            follow(file, code + at, &instruction, origins);
        else
            memset(origins, 0, sizeof origins);
        at += is_valid ? instruction.size : 1;
    }
    struct code_site site = origins[RAX];
    if (at == call && site.size)
        site.kind = site.number == CALL_WRITE    ? SITE_WRITE
                    : site.number == CALL_CLONE  ? SITE_CLONE
                    : site.number == CALL_PTRACE ? SITE_PTRACE
                                                 : 0;
    return site;
}

/* A sanitizer's calls are all in one small object file. Nearly all of a large program lies beyond
 * that, and so does a static C library, with its busy write. */
static void find_calls(const struct elf_file *file, uint64_t segment, unsigned kinds,
                       struct code_sites *sites)
{
    struct bytes code = elf_file_bytes_at(file, segment);
    const uint8_t *end = code.at + bytes_left(&code);
    unsigned found = 0;

    for (const uint8_t *at = code.at;
         at && sites->count < MAX_SITES && (at = memmem(at, (size_t)(end - at), "\x0f\x05", 2));
         at++) {
        struct code_site site = site_for_call(file, segment, code.at, (size_t)(at - code.at));
        if (!(site.kind & kinds))
            continue;
        sites->items[sites->count++] = site;
        found |= site.kind;
        if (found == kinds && site.kind != SITE_WRITE && end - at > OBJECT_SIZE)
            end = at + OBJECT_SIZE;
    }
}

static void note_address(void *address, const struct symbol *symbol)
{
    *(uint64_t *)address = symbol->address;
}

/* The empty function that a loader calls for the sake of debuggers. */
static void find_loader_hook(const struct elf_file *file, struct code_sites *sites)
{
    static const uint8_t endbr64[] = {0xf3, 0x0f, 0x1e, 0xfa}, ret = 0xc3;
    CLEANUP(arena_deinit) struct arena arena = {0};
    struct instruction after;
    uint64_t address = 0;

    symbol_table_each_named(symbol_table_create(file, NULL, &(struct memo){&arena}),
                            "_dl_debug_state", note_address, &address);
    struct bytes code = elf_file_bytes_at(file, address);
    if (!address || bytes_left(&code) <= sizeof endbr64)
        return;
    size_t skipped = memcmp(code.at, endbr64, sizeof endbr64) == 0 ? sizeof endbr64 : 0;
    if (code.at[skipped] != ret || !decode(file, address + skipped + 1, &after) || !after.padding ||
        (address + skipped + 1) % 8 == 0)
        return;
    sites->items[sites->count] = site_at(file, code.at + skipped, 1);
    sites->items[sites->count++].kind = SITE_LOADER;
}

void code_sites_find(const struct elf_file *file, unsigned kinds, struct code_sites *sites)
{
    sites->count = 0;
    if (!file || file->layout.header.machine != EM_X86_64 ||
        file->layout.header.format.word_size != 8)
        return;
    if (kinds & SITE_LOADER)
        find_loader_hook(file, sites);
    kinds &= ~(unsigned)SITE_LOADER;
    for (size_t i = 0; kinds && i < file->layout.count; i++)
        if (file->layout.segments[i].type == PT_LOAD && file->layout.segments[i].flags & PF_X)
            find_calls(file, file->layout.segments[i].address, kinds, sites);
}
