#include "lib/input/identify.h"

#include "notes/bytes.h"

#include <ctype.h>

#define MAGIC(offset, text) offset, text, sizeof(text) - 1

static const struct format {
    size_t offset;
    const char *magic;
    size_t size;
    const char *description;
    bool is_dump;
} formats[] = {
    {MAGIC(0, "MDMP"), "a minidump", true},
    {MAGIC(0, "PAGEDU"), "a Windows kernel dump", true},
    {MAGIC(0, "KDUMP   "), "a kernel vmcore", true},
    {MAGIC(0, "DISKDUMP"), "a kernel vmcore", true},
    {MAGIC(0, "makedumpfile"), "a kernel vmcore", true},
    {MAGIC(257, "ustar"), "a tar archive"},
    {MAGIC(0, "PK\3\4"), "a zip archive"},
    {MAGIC(0, "7z\xbc\xaf"), "a 7-Zip archive"},
    {MAGIC(0, "MZ"), "a Windows program"},
    {MAGIC(0, "#!"), "a script"},
};

static struct format describe_mach_o(const uint8_t *head, size_t size)
{
    enum { FILE_TYPE_OFFSET = 12, FILE_TYPE_CORE = 4 };
    struct bytes bytes =
        bytes_over(head, size, (struct byte_format){.big_endian = head[0] == 0xfe});

    if ((bytes_u32(&bytes) | 1) != 0xfeedfacf)
        return (struct format){0};
    bytes_skip(&bytes, FILE_TYPE_OFFSET - 4);
    if (bytes_u32(&bytes) == FILE_TYPE_CORE)
        return (struct format){.description = "a Mach-O core", .is_dump = true};
    return (struct format){.description = "a Mach-O program"};
}

static struct format describe(const uint8_t *head, size_t size)
{
    if (!size)
        return (struct format){.description = "an empty file"};
    for (const struct format *format = formats; format < formats + LENGTH(formats); format++)
        if (size >= format->offset + format->size &&
            memcmp(head + format->offset, format->magic, format->size) == 0)
            return *format;

    struct format mach_o = describe_mach_o(head, size);
    if (mach_o.description)
        return mach_o;
    for (size_t i = 0; i < size; i++)
        if (head[i] < ' ' && !isspace(head[i]))
            return (struct format){.description = "data of an unknown kind"};
    return (struct format){.description = "a text file"};
}

bool identify_other_format(const uint8_t *head, size_t size, struct inquest_error *error)
{
    struct format format = describe(head, size);

    if (format.is_dump)
        return error_set(error, INQUEST_ERROR_UNSUPPORTED,
                         "this is %s, not the core dump of a Linux process", format.description);
    return error_set(error, INQUEST_ERROR_NOT_A_CORE, "this is %s, not a core dump",
                     format.description);
}
