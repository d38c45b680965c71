#include "lib/process/foreign.h"

static const struct {
    uint16_t machine;
    const char *name;
} machines[] = {
    {EM_386, "x86"},           {EM_X86_64, "x86-64"},  {EM_ARM, "Arm"},
    {EM_AARCH64, "AArch64"},   {EM_MIPS, "MIPS"},      {EM_PPC, "PowerPC"},
    {EM_PPC64, "PowerPC"},     {EM_S390, "s390"},      {EM_SPARC, "SPARC"},
    {EM_SPARC32PLUS, "SPARC"}, {EM_SPARCV9, "SPARC"},  {EM_RISCV, "RISC-V"},
    {EM_68K, "m68k"},          {EM_SH, "SuperH"},      {EM_IA_64, "Itanium"},
    {EM_ALPHA, "Alpha"},       {EM_PARISC, "PA-RISC"},
};

static const char *describe_type(const struct elf_header *header)
{
    switch (header->type) {
    case ET_EXEC:
        return "an executable";
    case ET_DYN:
        return "an executable or shared library";
    case ET_REL:
        return "an object file";
    default:
        return "an ELF file of an unknown type";
    }
}

bool foreign_header(const struct elf_header *header, struct inquest_error *error)
{
    if (header->type != ET_CORE)
        return error_set(error, INQUEST_ERROR_NOT_A_CORE, "this is %s, not a core dump",
                         describe_type(header));
    for (size_t i = 0; i < LENGTH(machines); i++)
        if (machines[i].machine == header->machine)
            return error_set(error, INQUEST_ERROR_UNSUPPORTED,
                             "this is a core from %d-bit %s-endian %s, an unsupported architecture",
                             8 * header->format.word_size,
                             header->format.big_endian ? "big" : "little", machines[i].name);
    return error_set(error, INQUEST_ERROR_UNSUPPORTED,
                     "this is a core from an unknown architecture (ELF machine %u)",
                     header->machine);
}

bool foreign_kernel(struct inquest_error *error)
{
    return error_set(error, INQUEST_ERROR_UNSUPPORTED,
                     "this is a kernel vmcore, not the core dump of a process; try crash or drgn");
}

bool foreign_note(const struct note *note, struct inquest_error *error)
{
    static const char *const systems[] = {"FreeBSD", "NetBSD", "OpenBSD", "QNX"};

    if (note_is(note, "VMCOREINFO", 0) || note_is(note, "QEMU", 0))
        return !foreign_kernel(error);
    for (size_t i = 0; i < LENGTH(systems); i++)
        if (bytes_left(&note->owner) >= strlen(systems[i]) &&
            memcmp(note->owner.at, systems[i], strlen(systems[i])) == 0)
            return !error_set(error, INQUEST_ERROR_UNSUPPORTED,
                              "this is a core from %s, not from Linux", systems[i]);
    return false;
}
