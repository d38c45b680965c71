#include "cmd/batch/disk_images.h"

#include "lib/base/array.h"

#include <string.h>

#define MARK(offset, text) offset, text, sizeof(text) - 1

static const char FILE_SYSTEM[] = "a file system image", DISK[] = "a disk image",
                  MACHINE_DISK[] = "a virtual machine's disk image";

static const struct image {
    const char *description;
    struct mark {
        size_t offset;
        const char *bytes;
        size_t size;
    } marks[2];
} images[] = {
    /* ext2, 3 and 4. The magic number is short, so the block size's high bytes go with it. */
    {FILE_SYSTEM, {{MARK(1080, "\x53\xef")}, {MARK(1049, "\0\0\0")}}},
    {FILE_SYSTEM, {{MARK(0, "XFSB\0")}}},
    {FILE_SYSTEM, {{MARK(0x10040, "_BHRfS_M")}}},
    {FILE_SYSTEM, {{MARK(1024, "\x10\x20\xf5\xf2")}}}, /* F2FS */
    {FILE_SYSTEM, {{MARK(1024, "\xe2\xe1\xf5\xe0")}}}, /* EROFS */
    {FILE_SYSTEM, {{MARK(16, "Compressed ROMFS")}}},
    {FILE_SYSTEM, {{MARK(0, "\x31\x18\x10\x06")}}}, /* UBIFS */
    {FILE_SYSTEM, {{MARK(0, "UBI#\1")}}},
    {FILE_SYSTEM, {{MARK(0, "\x85\x19\x03\x20")}}}, /* JFFS2 */
    {FILE_SYSTEM, {{MARK(0, "\x85\x19\x01\xe0")}}},
    {FILE_SYSTEM, {{MARK(0, "\x3a\xff\x26\xed")}}}, /* Android's sparse form */
    {FILE_SYSTEM, {{MARK(54, "FAT1")}, {MARK(510, "\x55\xaa")}}},
    {FILE_SYSTEM, {{MARK(82, "FAT32   ")}}},
    {FILE_SYSTEM, {{MARK(3, "EXFAT   ")}}},
    {FILE_SYSTEM, {{MARK(3, "NTFS    ")}}},
    {FILE_SYSTEM, {{MARK(32769, "BEA01")}}}, /* UDF */
    {DISK, {{MARK(512, "EFI PART")}}},
    {DISK, {{MARK(4096, "EFI PART")}}},
    {DISK, {{MARK(512, "LABELONE")}}}, /* LVM */
    {DISK, {{MARK(0, "LUKS\xba\xbe")}}},
    /* An MBR, whose first partition is bootable or not. */
    {DISK, {{MARK(510, "\x55\xaa")}, {MARK(446, "\x80")}}},
    {DISK, {{MARK(510, "\x55\xaa")}, {MARK(446, "\0")}}},
    {MACHINE_DISK, {{MARK(0, "QFI\xfb")}}},
    {MACHINE_DISK, {{MARK(0, "QED\0")}}},
    {MACHINE_DISK, {{MARK(0, "KDMV")}}},
    {MACHINE_DISK, {{MARK(0, "conectix")}}},
    {MACHINE_DISK, {{MARK(0, "vhdxfile")}}},
    {MACHINE_DISK, {{MARK(64, "\x7f\x10\xda\xbe")}}}, /* VDI */
};

static bool has_mark(const uint8_t *head, size_t size, struct mark mark)
{
    return !mark.size || (size >= mark.offset + mark.size &&
                          memcmp(head + mark.offset, mark.bytes, mark.size) == 0);
}

void disk_image_identify(const uint8_t *head, size_t size, struct format *format)
{
    /* This comes first, since a bootable one has a partition table too. */
    if (has_mark(head, size, (struct mark){MARK(32768, "\1CD001")}))
        *format = (struct format){FORMAT_ARCHIVE, "an ISO 9660 image"};
    for (size_t i = 0; i < LENGTH(images) && format->kind == FORMAT_UNKNOWN; i++)
        if (has_mark(head, size, images[i].marks[0]) && has_mark(head, size, images[i].marks[1]))
            *format = (struct format){FORMAT_UNREADABLE, images[i].description};
}
