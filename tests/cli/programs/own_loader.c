/* own_loader HOW FILE [OFFSET...]: puts a library in memory without the dynamic linker, once for
 * each offset in the file, and calls the entry point of the last.
 *
 *   mapped     each segment is mapped from the file    copied  into anonymous memory
 *   memfd      each is in a memfd of its own, as UPX does it
 *   amid       copied into the midst of one mapping that allows everything
 *   flat       the file is only read, into such a mapping, and the crash is here
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { ALL = PROT_READ | PROT_WRITE | PROT_EXEC, ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS };
enum { ROOM = 1 << 20 };

static void place(const char *how, int fd, off_t offset, char *base, const ElfW(Phdr) * load)
{
    size_t slack = load->p_vaddr % getpagesize(), size = slack + load->p_filesz;
    int rights = PROT_READ | (load->p_flags & PF_W ? PROT_WRITE : 0) |
                 (load->p_flags & PF_X ? PROT_EXEC : 0);
    char *start = base + load->p_vaddr - slack;

    offset += load->p_offset - slack;
    if (strcmp(how, "mapped") == 0) {
        (void)mmap(start, size, rights, MAP_PRIVATE | MAP_FIXED, fd, offset);
        return;
    }
    mprotect(start, size, ALL);
    pread(fd, start, size, offset);
    if (strcmp(how, "memfd") == 0) {
        int copy = memfd_create("upx", 0);
        write(copy, start, size);
        (void)mmap(start, size, rights, MAP_SHARED | MAP_FIXED, copy, 0);
    } else if (strcmp(how, "copied") == 0) {
        mprotect(start, size, rights);
    }
}

int main(int argc, char **argv)
{
    const char *how = argv[1];
    int fd = open(argv[2], O_RDONLY), is_amid = strcmp(how, "amid") == 0;
    long (*entry)(long) = NULL;

    if (strcmp(how, "flat") == 0) {
        read(fd, mmap(NULL, ROOM, ALL, ANONYMOUS, -1, 0), ROOM);
        read(open(argv[2], O_RDONLY), aligned_alloc(1 << 16, ROOM), ROOM);
        return *(volatile int *)entry;
    }
    for (int i = 3; i < argc; i++) {
        off_t offset = atol(argv[i]);
        char *base = mmap(NULL, ROOM, is_amid ? ALL : PROT_NONE, ANONYMOUS, -1, 0);
        ElfW(Ehdr) header;
        ElfW(Phdr) segment;
        base += is_amid ? ROOM / 2 : 0;
        pread(fd, &header, sizeof header, offset);
        for (int n = 0; n < header.e_phnum; n++) {
            pread(fd, &segment, sizeof segment, offset + header.e_phoff + n * sizeof segment);
            if (segment.p_type == PT_LOAD)
                place(how, fd, offset, base, &segment);
        }
        entry = (long (*)(long))(base + header.e_entry);
    }
    return entry(0) + 1;
}
