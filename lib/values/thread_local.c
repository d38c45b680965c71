#include "lib/values/thread_local.h"

#include "lib/base/libc_names.h"
#include "lib/modules/link_map.h"

#include <sys/param.h>

enum { MAX_SLOT_LISTS = 1024 };

/* Reads a C library's private structures. After any failure, `failed` stays set. */
struct libc_reader {
    struct module_map *map;
    struct module *libc;
    unsigned word_size;
    bool failed;
};

static struct libc_reader libc_reader_for(struct module_map *map)
{
    struct libc_reader reader = {map, map->program, arch_word_size(map->snapshot->arch)};

    /* Before glibc 2.34, threads had a library of their own. */
    ARRAY_FOR_EACH (module, &map->modules)
        if (path_is_libc((*module)->info.path) &&
            module_variable(map, *module, "_thread_db_sizeof_pthread"))
            reader.libc = *module;
    reader.failed = !reader.libc;
    return reader;
}

static uint64_t read_number(struct libc_reader *reader, uint64_t address, size_t size)
{
    uint8_t bytes[8] = {0};

    reader->failed = reader->failed || memory_read(reader->map, address, bytes, size) != size;
    return bytes_decode(bytes, size, reader->map->snapshot->space.format);
}

static uint64_t read_word(struct libc_reader *reader, uint64_t address)
{
    return read_number(reader, address, reader->word_size);
}

static uint64_t libc_symbol(const struct libc_reader *reader, const char *name)
{
    return reader->libc ? module_variable(reader->map, reader->libc, name) : 0;
}

/* glibc describes fields for debuggers, each by three numbers of which the last is its offset. */
static uint64_t field_offset(struct libc_reader *reader, const char *descriptor)
{
    return read_number(reader, libc_symbol(reader, descriptor) + 8, 4);
}

/* A variable of the dynamic linker's. A static program, or an older glibc, has it by itself. */
static uint64_t loader_variable(struct libc_reader *reader, const char *name, const char *old_name)
{
    char descriptor[64];
    uint64_t global = libc_symbol(reader, "__nptl_rtld_global");

    snprintf(descriptor, sizeof descriptor, "_thread_db_rtld_global_%s", name);
    if (global)
        return read_word(reader, global) + field_offset(reader, descriptor);
    return libc_symbol(reader, name) ?: libc_symbol(reader, old_name);
}

static bool find_in_thread_lists(struct module_map *map, int32_t tid, uint64_t *pointer)
{
    struct libc_reader reader = libc_reader_for(map);
    uint64_t heads[] = {loader_variable(&reader, "_dl_stack_user", "__stack_user"),
                        loader_variable(&reader, "_dl_stack_used", "stack_used")};
    uint64_t link = field_offset(&reader, "_thread_db_pthread_list"),
             id = field_offset(&reader, "_thread_db_pthread_tid"),
             size = read_number(&reader, libc_symbol(&reader, "_thread_db_sizeof_pthread"), 4);

    for (size_t i = 0; i < LENGTH(heads); i++) {
        uint64_t node = read_word(&reader, heads[i]);
        for (size_t count = 0; node != heads[i] && !reader.failed && count < NOTES_MAX_THREADS;
             count++, node = read_word(&reader, node))
            if (read_number(&reader, node - link + id, 4) == (uint32_t)tid) {
                *pointer = node - link + (map->snapshot->arch->tls.is_below ? 0 : size);
                return !reader.failed;
            }
    }
    return false;
}

bool thread_pointer(struct module_map *map, size_t thread, uint64_t *pointer)
{
    const struct thread_note *note = &map->snapshot->notes.threads[thread];
    const struct tls_layout *tls = &map->snapshot->arch->tls;
    struct byte_format format = map->snapshot->space.format;
    const uint8_t *bytes = note->general;

    if (map->snapshot->is_running ||
        (tls->note_type != NT_PRSTATUS && !(bytes = thread_note_set(note, tls->note_type))))
        return find_in_thread_lists(map, note->tid, pointer);
    *pointer = bytes_decode(bytes + tls->note_offset, format.word_size, format);
    return *pointer;
}

/* The ABI fixes this, since the program's own code has the offsets in it. */
static uint64_t program_block(const struct tls_layout *tls, const struct elf_segment *segment,
                              uint64_t pointer)
{
    uint64_t mask = MAX(segment->alignment, 1) - 1;
    uint64_t start = pointer + (tls->is_below ? -segment->memory_size : (uint64_t)tls->start);

    return tls->is_below ? start - ((start - segment->address) & mask)
                         : start + ((segment->address - start) & mask);
}

bool thread_local_program_offset(struct module_map *map, int64_t *offset)
{
    const struct tls_layout *tls = &map->snapshot->arch->tls;
    const struct elf_segment *segment =
        map->program ? elf_layout_find(&map->program->layout, PT_TLS) : NULL;
    /* What is aligned is not the pointer, on POWER, but the place that it is biased from. */
    uint64_t pointer = -(uint64_t)MIN(tls->start, 0);

    if (segment)
        *offset = (int64_t)(program_block(tls, segment, pointer) - pointer);
    return segment;
}

struct library_search {
    struct module_map *map;
    const struct module *module;
    uint64_t entry;  /* in the link map */
    uint64_t number; /* among the modules that have thread-local storage, from 1 */
};

static void count_library(void *context, const struct link_map_entry *entry)
{
    struct library_search *search = context;
    struct module *module = module_map_find(search->map, entry->dynamic);

    if (search->entry || !module || module->is_program)
        return;
    if (!module->layout.count)
        module_image(search->map, module);
    search->number += elf_layout_find(&module->layout, PT_TLS) != NULL;
    search->entry = module == search->module ? entry->address : 0;
}

/* In which round of loading glibc gave out a module's number. Numbers are used again. */
static uint64_t generation_of(struct libc_reader *reader, uint64_t number)
{
    uint64_t list = read_word(reader, loader_variable(reader, "_dl_tls_dtv_slotinfo_list", ""));

    for (int i = 0; i < MAX_SLOT_LISTS && !reader->failed; i++) {
        uint64_t length = read_word(reader, list);
        if (number < length)
            return read_word(reader, list + (2 + 2 * number) * reader->word_size);
        number -= length;
        list = read_word(reader, list + reader->word_size);
    }
    return UINT64_MAX;
}

static bool glibc_block(struct libc_reader *reader, uint64_t entry, uint64_t pointer,
                        uint64_t *address)
{
    const struct tls_layout *tls = &reader->map->snapshot->arch->tls;
    uint64_t mask = word_mask(reader->map->snapshot->space.format);
    uint64_t number =
        read_word(reader, entry + field_offset(reader, "_thread_db_link_map_l_tls_modid"));
    uint64_t offset =
        read_word(reader, entry + field_offset(reader, "_thread_db_link_map_l_tls_offset"));

    /* 0, -1 and -2 stand for a module that has no fixed place. */
    if (offset && offset < mask - 1) {
        *address =
            tls->is_below ? pointer - offset : pointer + (uint64_t)MIN(tls->start, 0) + offset;
        return !reader->failed;
    }
    uint64_t vector = read_word(reader, pointer + (uint64_t)tls->glibc_vector);
    if (read_word(reader, vector) < generation_of(reader, number))
        return false;
    *address = read_word(reader, vector + 2 * number * reader->word_size);
    return !reader->failed && *address && *address != mask;
}

/* musl never unloads a library, so it numbers them in order, and gives every thread all blocks. */
static bool musl_block(struct libc_reader *reader, uint64_t number, uint64_t pointer,
                       uint64_t *address)
{
    const struct tls_layout *tls = &reader->map->snapshot->arch->tls;
    uint64_t vector = read_word(reader, tls->is_below ? pointer + reader->word_size
                                                      : pointer + (uint64_t)MIN(tls->start, 0) -
                                                            reader->word_size);

    *address = read_word(reader, vector + number * reader->word_size) - tls->musl_bias;
    return number <= read_word(reader, vector) && !reader->failed;
}

bool thread_local_block(struct module_map *map, size_t thread, struct module *module,
                        uint64_t *address)
{
    const struct elf_segment *segment = elf_layout_find(&module->layout, PT_TLS);
    uint64_t pointer;

    if (!segment || !map->program || !thread_pointer(map, thread, &pointer))
        return false;
    if (module->is_program) {
        *address = program_block(&map->snapshot->arch->tls, segment, pointer);
        return true;
    }
    struct library_search search = {
        map, module, .number = elf_layout_find(&map->program->layout, PT_TLS) != NULL};
    struct libc_reader reader = libc_reader_for(map);
    link_map_each(map, count_library, &search);
    const struct module *loader = module_map_find(map, map->snapshot->notes.auxv[AT_BASE]);
    if (search.entry && loader && strstr(loader->info.path, "musl"))
        return musl_block(&reader, search.number, pointer, address);
    return search.entry && glibc_block(&reader, search.entry, pointer, address);
}
