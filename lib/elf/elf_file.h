/* A program, library or debug file, mapped read-only. */
#pragma once

#include "lib/base/arena.h"
#include "lib/inquest.h"
#include "lib/process/elf_header.h"

/* A smaller section is copied. */
enum { WORTH_MAPPING = 32 << 10 };

enum compression { COMPRESSION_NONE, COMPRESSION_ZLIB, COMPRESSION_ZSTD, COMPRESSION_UNKNOWN };

struct elf_section {
    const char *name; /* .zdebug_x goes by .debug_x */
    uint32_t type, link;
    uint64_t flags, address;
    uint64_t size;       /* once decompressed */
    struct bytes stored; /* empty if the file does not hold its contents */
    enum compression compression;
};

/* What the notes of a module say of it. */
struct elf_identity {
    const char *build_id; /* hex */
    const char *package;
};

/* Tells one file, as it is now, from any other and from what it was or will be. */
struct file_stamp {
    uint64_t device, inode, size, modified, changed;
};

/* Is told how far a compressed section has been inflated. */
struct inflation_watcher {
    void (*progress)(void *context, uint64_t done, uint64_t total); /* may be NULL */
    void *context;
};

struct elf_file {
    struct arena arena;
    const struct root *root; /* where it was found, and under which path there */
    const char *path;
    const char *shown_path;                  /* for people */
    const struct inflation_watcher *watcher; /* may be NULL */
    int fd;                                  /* open only if it has debug sections to map */
    uint64_t start_in_fd;                    /* a multiple of the page size */
    struct file_stamp stamp;                 /* zeros for a copy of memory */
    uint64_t offset_in_archive;
    struct bytes bytes;
    struct elf_layout layout;
    const struct elf_section *sections;
    size_t section_count;
    /* Tables describe code that the linker dropped as if it were at address 0, or near it. What
     * starts below this address is such code. */
    uint64_t code_start;
    struct elf_identity identity;
    uint64_t relocated_by; /* for a copy of memory: what the loader added to its dynamic section */
};

/* Takes over the descriptor. Returns NULL with errno set: to ENOEXEC if it is no program, library
 * or debug file. */
struct elf_file *elf_file_open(int fd);
/* The same, for a library that is stored inside an archive. */
struct elf_file *elf_file_open_at(int fd, uint64_t offset);
/* The same, but the descriptor stays the caller's. */
struct elf_file *elf_file_open_packed(const struct inquest_packed_file *packed);
/* The bytes must outlive it. */
struct elf_file *elf_file_from_bytes(const uint8_t *data, size_t size);
void elf_file_destroy(void *object);
/* Makes the arena the owner of a file. NULL if the file is NULL, or when out of memory. */
const struct elf_file *elf_file_keep(struct elf_file *file, struct arena *arena);

/* NULL unless the file holds the section's contents. */
const struct elf_section *elf_file_section(const struct elf_file *file, const char *name);
/* The file's bytes from a link-time address to the end of its segment. */
struct bytes elf_file_bytes_at(const struct elf_file *file, uint64_t address);
/* Copies those bytes, and returns how many there were. It serves as a code reader. */
size_t elf_file_read(void *file, uint64_t address, void *buffer, size_t size);

/* Go's linker puts the build-id just past the end of the note segment. */
static inline uint64_t elf_notes_extent(const struct elf_segment *segment)
{
    return segment->file_size + sizeof(Elf32_Nhdr) + sizeof "GNU" + 20;
}

void elf_identity_parse(struct bytes notes, uint64_t alignment, struct arena *arena,
                        struct elf_identity *identity);
/* NULL if there are no bytes, or implausibly many. */
const char *build_id_text(struct bytes id, struct arena *arena);
