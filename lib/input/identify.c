#include "lib/input/identify.h"

#include "notes/bytes.h"

#include <ctype.h>
#include <elf.h>

#define MAGIC(offset, text) offset, text, sizeof(text) - 1

static const struct magic {
    size_t offset;
    const char *bytes;
    size_t size;
    struct format format;
    bool is_never_text; /* a log could start with the same characters */
} magics[] = {
    {MAGIC(257, "ustar"), {FORMAT_ARCHIVE, "a tar archive"}, true},
    {MAGIC(0, "MDMP"), {FORMAT_DUMP, "a minidump"}},
    {MAGIC(0, "PAGEDU"), {FORMAT_DUMP, "a Windows kernel dump"}},
    {MAGIC(0, "KDUMP   "), {FORMAT_DUMP, "a kernel vmcore"}, true},
    {MAGIC(0, "DISKDUMP"), {FORMAT_DUMP, "a kernel vmcore"}, true},
    {MAGIC(0, "makedumpfile"), {FORMAT_DUMP, "a kernel vmcore"}, true},
    {MAGIC(0, "07070"), {FORMAT_ARCHIVE, "a cpio archive"}, true},
    {MAGIC(0, "!<arch>\n"), {FORMAT_ARCHIVE, "an ar archive"}},
    {MAGIC(0, "MSCF\0"), {FORMAT_ARCHIVE, "a cabinet archive"}},
    {MAGIC(0, "WARC/1."), {FORMAT_UNREADABLE, "a web archive"}},
    {MAGIC(0, "PK\3\4"), {FORMAT_INDEXED_ARCHIVE, "a zip archive"}},
    {MAGIC(0, "7z\xbc\xaf"), {FORMAT_INDEXED_ARCHIVE, "a 7-Zip archive"}},
    {MAGIC(0, "Rar!\x1a\7"), {FORMAT_INDEXED_ARCHIVE, "a RAR archive"}},
    {MAGIC(0, "xar!\0"), {FORMAT_INDEXED_ARCHIVE, "a xar archive"}},
    {MAGIC(0, "\x1f\x9d"), {FORMAT_WRAPPER, "a .Z archive"}},
    {MAGIC(0, "\xed\xab\xee\xdb"), {FORMAT_WRAPPER, "an RPM archive"}},
    {MAGIC(0, "PK\7\x08"), {FORMAT_UNREADABLE, "part of a split zip archive"}},
    {MAGIC(0, "\x89LZO\0"), {FORMAT_UNREADABLE, "compressed with lzop"}},
    {MAGIC(0, "LRZI\0"), {FORMAT_UNREADABLE, "compressed with lrzip"}},
    {MAGIC(0, "BZ3v1"), {FORMAT_UNREADABLE, "compressed with bzip3"}, true},
    {MAGIC(4, "sNaPpY"), {FORMAT_UNREADABLE, "compressed with Snappy"}, true},
    {MAGIC(0, "7kSt\xa0"), {FORMAT_UNREADABLE, "a zpaq archive"}},
    {MAGIC(0, "hsqs"), {FORMAT_UNREADABLE, "a SquashFS archive"}, true},
    {MAGIC(0, "MSWIM\0"), {FORMAT_UNREADABLE, "a WIM archive"}},
    {MAGIC(0, "Salted__"), {FORMAT_UNREADABLE, "encrypted with OpenSSL"}},
    {MAGIC(0, "age-encryption.org/"), {FORMAT_UNREADABLE, "encrypted with age"}},
    {MAGIC(0, "-----BEGIN PGP MESSAGE"), {FORMAT_UNREADABLE, "encrypted with OpenPGP"}},
    {MAGIC(0, "MZ"), {FORMAT_PROGRAM, "a Windows program"}},
    {MAGIC(0, "#!"), {FORMAT_PROGRAM, "a script"}},
};

static struct format describe_binary(const uint8_t *head, size_t size)
{
    enum { MACH_O_TYPE_OFFSET = 12, MACH_O_CORE = 4 };
    bool is_elf = size > EI_NIDENT && memcmp(head, ELFMAG, SELFMAG) == 0;
    struct bytes bytes = bytes_over(
        head, size,
        (struct byte_format){.big_endian = is_elf ? head[EI_DATA] == ELFDATA2MSB : *head == 0xfe});

    if (is_elf) {
        bytes_skip(&bytes, EI_NIDENT);
        return bytes_u16(&bytes) == ET_CORE ? (struct format){FORMAT_DUMP, "an ELF core"}
                                            : (struct format){FORMAT_PROGRAM, "a program"};
    }
    if ((bytes_u32(&bytes) | 1) != 0xfeedfacf)
        return (struct format){FORMAT_UNKNOWN, "data of an unknown kind"};
    bytes_skip(&bytes, MACH_O_TYPE_OFFSET - 4);
    return bytes_u32(&bytes) == MACH_O_CORE ? (struct format){FORMAT_DUMP, "a Mach-O core"}
                                            : (struct format){FORMAT_PROGRAM, "a Mach-O program"};
}

struct format identify_format(const uint8_t *head, size_t size)
{
    bool is_text = true;

    if (!size)
        return (struct format){FORMAT_EMPTY, "an empty file"};
    for (size_t i = 0; i < size; i++)
        is_text &= head[i] >= ' ' || isspace(head[i]);
    for (const struct magic *magic = magics; magic < magics + LENGTH(magics); magic++)
        if (size >= magic->offset + magic->size && !(is_text && magic->is_never_text) &&
            memcmp(head + magic->offset, magic->bytes, magic->size) == 0)
            return magic->format;
    return is_text ? (struct format){FORMAT_TEXT, "a text file"} : describe_binary(head, size);
}

bool identify_other_format(const uint8_t *head, size_t size, struct inquest_error *error)
{
    struct format format = identify_format(head, size);

    if (format.kind == FORMAT_DUMP)
        return error_set(error, INQUEST_ERROR_UNSUPPORTED,
                         "this is %s, not the core dump of a Linux process", format.description);
    if (format.kind == FORMAT_UNREADABLE)
        return error_set(error, INQUEST_ERROR_UNSUPPORTED,
                         "this is %s, which inquest cannot open; unpack it first",
                         format.description);
    return error_set(error, INQUEST_ERROR_NOT_A_CORE, "this is %s, not a core dump",
                     format.description);
}
