/* The header of a line number program: its parameters, folders and files. */
#include "lib/base/io.h"
#include "lib/dwarf/line_table.h"

#include <dwarf.h>

struct line_reader {
    struct line_table *table;
    const struct line_source *source;
    size_t offset_size;
};

static const char *string_in(const struct dwarf_data *data, enum dwarf_section section,
                             uint64_t offset)
{
    struct bytes bytes = bytes_from(data->sections[section], offset);
    return data->sections[section].at && dwarf_data_reach_string(data, bytes.at)
               ? bytes_string(&bytes)
               : "";
}

/* A field of a folder's or a file's entry: a string, or a number. */
static uint64_t read_field(const struct line_reader *reader, struct bytes *header, uint64_t form,
                           const char **text)
{
    const struct line_source *source = reader->source;

    switch (form) {
    case DW_FORM_string:
        *text = bytes_string(header);
        return 0;
    case DW_FORM_strp:
    case DW_FORM_line_strp:
        *text = string_in(source->data, form == DW_FORM_strp ? DWARF_STR : DWARF_LINE_STR,
                          bytes_unsigned(header, reader->offset_size));
        return 0;
    case DW_FORM_strp_sup:
    case DW_FORM_GNU_strp_alt:
        *text =
            string_in(source->supplement, DWARF_STR, bytes_unsigned(header, reader->offset_size));
        return 0;
    case DW_FORM_udata:
        return bytes_uleb(header);
    case DW_FORM_data1:
        return bytes_u8(header);
    case DW_FORM_data2:
    case DW_FORM_data4:
    case DW_FORM_data8:
        return bytes_unsigned(header, 2u << (form - DW_FORM_data2));
    case DW_FORM_data16:
    case DW_FORM_block:
        bytes_skip(header, form == DW_FORM_block ? bytes_uleb(header) : 16);
        return 0;
    default:
        bytes_fail(header);
        return 0;
    }
}

static void read_described_entries(const struct line_reader *reader, struct bytes *header,
                                   bool are_files)
{
    unsigned field_count = bytes_u8(header);
    struct bytes descriptions = *header;

    for (unsigned i = 0; i < 2 * field_count; i++)
        bytes_uleb(header);
    for (uint64_t count = bytes_uleb(header); count && field_count && !header->failed; count--) {
        struct bytes description = descriptions;
        struct line_file file = {.name = ""};
        for (unsigned i = 0; i < field_count; i++) {
            const char *text = "";
            const uint8_t *field = header->at;
            uint64_t content = bytes_uleb(&description),
                     number = read_field(reader, header, bytes_uleb(&description), &text);
            file.name = content == DW_LNCT_path ? text : file.name;
            file.folder = content == DW_LNCT_directory_index ? number : file.folder;
            if (content == DW_LNCT_MD5 && header->at - field == MD5_SIZE && !header->failed &&
                !is_all_zero(field, MD5_SIZE))
                file.md5 = field;
        }
        if (!(are_files ? ARRAY_PUSH(&reader->table->files, file)
                        : ARRAY_PUSH(&reader->table->folders, file.name)))
            bytes_fail(header);
    }
}

bool line_table_read_file(struct line_table *table, struct bytes *bytes)
{
    struct line_file file = {.name = bytes_string(bytes)};

    if (!*file.name)
        return false;
    file.folder = bytes_uleb(bytes);
    bytes_uleb(bytes); /* the time */
    bytes_uleb(bytes); /* the size */
    return ARRAY_PUSH(&table->files, file);
}

/* Before DWARF 5, folder 0 is the compilation folder and there is no file 0. */
static void read_old_entries(struct line_table *table, struct bytes *header)
{
    const char *folder = table->compilation_folder;

    while (ARRAY_PUSH(&table->folders, folder) && *(folder = bytes_string(header)))
        ;
    if (ARRAY_PUSH(&table->files, (struct line_file){.name = ""}))
        while (line_table_read_file(table, header))
            ;
}

static bool read_header(struct line_reader *reader, struct bytes *unit)
{
    struct line_table *table = reader->table;
    struct line_program *program = &table->program;
    unsigned version = bytes_u16(unit);

    bytes_skip(unit, version >= 5 ? 2 : 0); /* the sizes of an address and of a segment */
    uint64_t size = bytes_unsigned(unit, reader->offset_size);
    struct bytes header = bytes_take(unit, size);
    program->instruction_size = bytes_u8(&header);
    bytes_skip(&header, version >= 4 ? 2 : 1); /* operations per instruction; is_stmt */
    program->line_base = (int8_t)bytes_u8(&header);
    program->line_range = bytes_u8(&header);
    program->opcode_base = bytes_u8(&header);
    program->operand_counts = bytes_skip(&header, program->opcode_base - 1u);
    if (version >= 5) {
        read_described_entries(reader, &header, false);
        read_described_entries(reader, &header, true);
    } else {
        read_old_entries(table, &header);
    }
    return !header.failed && program->line_range && version >= 2 && version <= 5;
}

void line_table_init(struct line_table *table, const struct line_source *source)
{
    struct line_reader reader = {table, source};
    struct bytes section = bytes_from(source->data->sections[DWARF_LINE], source->offset);
    struct bytes unit = dwarf_take_unit(&section, &reader.offset_size);

    *table = (struct line_table){.compilation_folder =
                                     source->compilation_folder ? source->compilation_folder : ""};
    table->program.code_start = source->code_start;
    if (read_header(&reader, &unit))
        table->program.code = unit;
}
