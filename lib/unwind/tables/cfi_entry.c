/* CIEs and FDEs. libdw frames them; their fields are read here. */
#include "lib/unwind/tables/cfi.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

uint64_t cfi_read_pointer(const struct cfi_table *table, struct bytes *bytes, unsigned encoding)
{
    static const uint8_t sizes[8] = {
        [DW_EH_PE_udata2] = 2, [DW_EH_PE_udata4] = 4, [DW_EH_PE_udata8] = 8};
    uint64_t here = table->address + (uint64_t)(bytes->at - table->bytes.at), value;
    unsigned form = encoding & 7, base = encoding & 0x70;
    size_t size = form == DW_EH_PE_absptr ? bytes->format.word_size : sizes[form];
    bool is_signed = encoding & DW_EH_PE_signed;

    if (form == DW_EH_PE_uleb128) {
        value = is_signed ? (uint64_t)bytes_sleb(bytes) : bytes_uleb(bytes);
    } else if (size && (base == DW_EH_PE_absptr || base == DW_EH_PE_pcrel)) {
        value = is_signed ? (uint64_t)bytes_signed(bytes, size) : bytes_unsigned(bytes, size);
    } else {
        bytes_fail(bytes);
        return 0;
    }
    return (value + (base == DW_EH_PE_pcrel ? here : 0)) & word_mask(bytes->format);
}

/* As dwarf_next_cfi(). */
static int read_entry(const struct cfi_table *table, uint64_t offset, Dwarf_Off *next,
                      Dwarf_CFI_Entry *entry)
{
    struct byte_format format = table->bytes.format;
    unsigned char identity[EI_NIDENT] = {[EI_CLASS] =
                                             format.word_size == 8 ? ELFCLASS64 : ELFCLASS32,
                                         [EI_DATA] = format.big_endian ? ELFDATA2MSB : ELFDATA2LSB};
    Elf_Data data = {.d_buf = (void *)table->bytes.at, .d_size = bytes_left(&table->bytes)};

    *next = offset;
    return offset < data.d_size
               ? dwarf_next_cfi(identity, &data, table->is_eh_frame, offset, next, entry)
               : 1;
}

static struct bytes span(const struct cfi_table *table, const uint8_t *start, const uint8_t *end)
{
    struct bytes rest = bytes_from(table->bytes, (uint64_t)(start - table->bytes.at));
    return bytes_take(&rest, (uint64_t)(end - start));
}

static bool has_unknown_version(const struct cfi_table *table, uint64_t cie_offset)
{
    struct bytes bytes = bytes_from(table->bytes, cie_offset);

    bytes_skip(&bytes, bytes_u32(&bytes) == UINT32_MAX ? 16 : 4);
    uint8_t version = bytes_u8(&bytes);
    return !bytes.failed && version != 1 && version != 3 && version != 4;
}

static bool read_augmentation(const struct cfi_table *table, const Dwarf_CIE *cie, struct fde *fde)
{
    if (*cie->augmentation != 'z')
        return !*cie->augmentation || strcmp(cie->augmentation, "eh") == 0 ||
               (fde->signal_frame = strcmp(cie->augmentation, "S") == 0);

    struct bytes data =
        span(table, cie->augmentation_data, cie->augmentation_data + cie->augmentation_data_size);
    fde->has_handlers = strchr(cie->augmentation, 'L');
    for (const char *letter = cie->augmentation + 1; *letter; letter++)
        if (*letter == 'R')
            fde->pointer_encoding = bytes_u8(&data);
        else if (*letter == 'L')
            bytes_u8(&data);
        else if (*letter == 'P')
            cfi_read_pointer(table, &data, bytes_u8(&data) & 0x0f);
        else if (*letter == 'S')
            fde->signal_frame = true;
    return !data.failed;
}

enum inquest_step cfi_read_fde(const struct cfi_table *table, uint64_t offset, struct fde *fde)
{
    Dwarf_CFI_Entry entry, parent;
    Dwarf_Off next;

    if (read_entry(table, offset, &next, &entry) != 0 || dwarf_cfi_cie_p(&entry))
        return INQUEST_STEP_NO_UNWIND_INFO;
    if (read_entry(table, entry.fde.CIE_pointer, &next, &parent) != 0 || !dwarf_cfi_cie_p(&parent))
        return has_unknown_version(table, entry.fde.CIE_pointer) ? INQUEST_STEP_BAD_VERSION
                                                                 : INQUEST_STEP_NO_UNWIND_INFO;
    const Dwarf_CIE *cie = &parent.cie;
    *fde = (struct fde){
        .code_alignment = cie->code_alignment_factor,
        .data_alignment = cie->data_alignment_factor,
        .return_column = cie->return_address_register,
        .initial_instructions =
            span(table, cie->initial_instructions, cie->initial_instructions_end),
        .instructions = span(table, entry.fde.start, entry.fde.end),
    };
    if (!read_augmentation(table, cie, fde))
        return INQUEST_STEP_BAD_VERSION;

    struct bytes *fields = &fde->instructions;
    fde->start = cfi_read_pointer(table, fields, fde->pointer_encoding);
    fde->end = fde->start + cfi_read_pointer(table, fields, fde->pointer_encoding & 0x0f);
    if (*cie->augmentation == 'z')
        bytes_skip(fields, bytes_uleb(fields));
    return fields->failed ? INQUEST_STEP_NO_UNWIND_INFO : INQUEST_STEP_FRAME;
}

const struct range_index *cfi_index(struct cfi_table *table)
{
    Dwarf_CFI_Entry entry;
    struct fde fde;

    if (table->indexed)
        return &table->index;
    table->indexed = true;
    for (Dwarf_Off offset = 0, next; read_entry(table, offset, &next, &entry) <= 0 && next > offset;
         offset = next) {
        enum inquest_step result = cfi_read_fde(table, offset, &fde);
        table->has_bad_version |= result == INQUEST_STEP_BAD_VERSION;
        if (result > 0 && fde.start >= table->code_start)
            range_index_add(&table->index, fde.start, fde.end, offset);
    }
    range_index_seal(&table->index);
    return &table->index;
}
