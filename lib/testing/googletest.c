/* googletest is seldom built with debug information, and its structs change with each release. So
 * each member is found by what it must hold, within a few words of the last:
 *
 *   UnitTest, a static    a pointer to the UnitTestImpl
 *   UnitTestImpl          a pointer back; the current TestSuite and TestInfo, side by side; and
 *                         later the repeater, which passes events on to the listeners
 *   TestSuite             a virtual table, and its name
 *   TestInfo              that name again, its own, and later its count of death tests and start */
#include "lib/base/libc_names.h"
#include "lib/elf/symbol_table.h"
#include "lib/testing/std_string.h"
#include "lib/testing/test.h"

#include <fnmatch.h>
#include <sys/param.h>

enum { UNIT_TEST_SIZE = 128, IMPL_WORDS = 96, REPEATER_WORDS = 32, TEST_INFO_SIZE = 384 };
enum { MAX_SEARCHED = 4 << 20, MAX_LISTENERS = 256 };

static const char INSTANCE[] = "_ZZN7testing8UnitTest11GetInstanceEvE8instance";
/* Milliseconds since 1970 that can be a test's start, and not a pointer or a short text. */
static const uint64_t EARLIEST_START = 1500000000000, LATEST_START = 4000000000000;

struct reader {
    struct module_map *map;
    struct memory_source memory;
    uint64_t word;
};

/* A peek keeps the heap out of a slim core. A running process gives no slim core, so it is read
 * through the cache: a suite may have thousands of death tests. */
static size_t read_memory(void *context, uint64_t address, void *buffer, size_t size)
{
    struct snapshot *snapshot = context;

    return snapshot->is_running ? address_space_read(&snapshot->space, address, buffer, size)
                                : address_space_peek(&snapshot->space, address, buffer, size);
}

static uint64_t word_at(const struct reader *reader, uint64_t address, uint64_t index)
{
    return memory_source_word(&reader->memory, address + index * reader->word);
}

static bool section_holds(const struct elf_file *file, const char *name, const char *text)
{
    const struct elf_section *section = elf_file_section(file, name);
    return section && memmem(section->stored.at, bytes_left(&section->stored), text, strlen(text));
}

/* Few other programs call both of these, which spares most a search of their symbols. */
static bool may_hold_googletest(const struct elf_file *file)
{
    return elf_layout_find(&file->layout, PT_DYNAMIC) && section_holds(file, ".dynstr", "libc.")
               ? section_holds(file, ".dynstr", "mkstemp") &&
                     section_holds(file, ".dynstr", "execv")
               : elf_file_section(file, ".gcc_except_table") != NULL;
}

/* The address of the UnitTest's pointer to its UnitTestImpl, if that is within the range. */
static uint64_t find_impl_pointer(const struct reader *reader, uint64_t start, uint64_t size)
{
    const struct address_space *space = &reader->map->snapshot->space;
    uint8_t chunk[CHUNK_SIZE];

    for (uint64_t end = start + MIN(size, MAX_SEARCHED); start < end; start += size) {
        size = MIN(end - start, CHUNK_SIZE - start % CHUNK_SIZE);
        size_t got = address_space_peek(space, start, chunk, size);
        for (size_t at = 0; at + reader->word <= got; at += reader->word) {
            uint64_t impl = bytes_decode(chunk + at, reader->word, space->format);
            if (impl && !module_map_find(reader->map, impl) && address_space_segment(space, impl) &&
                start + at - word_at(reader, impl, 1) - reader->word < UNIT_TEST_SIZE &&
                module_map_find(reader->map, word_at(reader, impl, 0)))
                return start + at;
        }
    }
    return 0;
}

static uint64_t find_impl(const struct reader *reader, struct module *module)
{
    struct image *image = module_image(reader->map, module);
    uint64_t question = memo_question(MEMO_GOOGLETEST, 0, 0), instance, pointer = 0;

    if (!image || !image->binary || !may_hold_googletest(image->binary))
        return 0;
    struct symbol_table *symbols = image_symbols(image);
    if (!memo_get_number(&image->memo, question, &instance)) {
        instance = symbol_table_find_in_bss(symbols, INSTANCE, 3 * reader->word);
        memo_put(&image->memo, question, &instance, 1, false);
    }
    const struct elf_section *bss = NULL;
    for (size_t i = 0; i < image->binary->section_count; i++)
        if (strcmp(image->binary->sections[i].name, ".bss") == 0)
            bss = &image->binary->sections[i];
    if (instance)
        pointer = find_impl_pointer(reader, module->bias + instance, UNIT_TEST_SIZE);
    else if (bss && !symbol_table_is_full(symbols) &&
             section_holds(image->binary, ".rodata", "internal_run_death_test"))
        pointer = find_impl_pointer(reader, module->bias + bss->address, bss->size);
    return pointer ? word_at(reader, pointer, 0) : 0;
}

static const char *read_name(const struct reader *reader, uint64_t suite, uint64_t info)
{
    const struct memory_source *memory = &reader->memory;
    char suite_name[MAX_TEST_NAME / 2], again[sizeof suite_name], name[sizeof suite_name];

    if (!suite || !info || !module_map_find(reader->map, word_at(reader, suite, 0)))
        return NULL;
    for (enum string_layout layout = 0; layout < STRING_LAYOUTS; layout++)
        if (std_string_read(memory, layout, suite + reader->word, suite_name, sizeof suite_name) &&
            std_string_read(memory, layout, info, again, sizeof again) &&
            strcmp(suite_name, again) == 0 &&
            std_string_read(memory, layout, info + std_string_size(memory, layout), name,
                            sizeof name))
            return arena_format(&reader->map->arena, "%s.%s", suite_name, name);
    return NULL;
}

/* In either style, a death test's child turns the repeater off. That is a virtual table, a flag and
 * a vector of listeners. */
static bool has_silenced_listeners(const struct reader *reader, uint64_t after_current_test)
{
    for (uint64_t i = 0; i < REPEATER_WORDS; i++) {
        uint64_t repeater = word_at(reader, after_current_test, i);
        if (!repeater || !module_map_find(reader->map, word_at(reader, repeater, 0)))
            continue;
        uint64_t first = word_at(reader, repeater, 2), end = word_at(reader, repeater, 3);
        uint8_t is_on = 1;
        if (first && end - first <= MAX_LISTENERS * reader->word &&
            word_at(reader, repeater, 4) >= end) {
            read_memory(reader->memory.context, repeater + reader->word, &is_on, 1);
            return !is_on;
        }
    }
    return false;
}

/* Returns false if the test has reached no death test. Releases before 1.10 do not tell. */
static bool read_result(const struct reader *reader, uint64_t info, struct inquest_test *test)
{
    uint8_t bytes[TEST_INFO_SIZE];
    struct bytes all =
        bytes_over(bytes, read_memory(reader->memory.context, info, bytes, sizeof bytes),
                   reader->memory.format);

    for (size_t at = 8; at + 8 <= bytes_left(&all); at += reader->word) {
        uint64_t time = bytes_at(all, at, 8);
        if (time < EARLIEST_START || time > LATEST_START)
            continue;
        test->start_milliseconds = (int64_t)time;
        /* The count is an int, which a 32-bit ABI may or may not pad. */
        return bytes_at(all, at - 8, 4) || (reader->word == 4 && bytes_at(all, at - 4, 4));
    }
    return true;
}

static void read_current_test(const struct reader *reader, uint64_t impl, struct inquest_test *test)
{
    for (uint64_t i = 2; i < IMPL_WORDS && !test->name; i++) {
        uint64_t info = word_at(reader, impl, i + 1);
        test->name = read_name(reader, word_at(reader, impl, i), info);
        if (test->name && read_result(reader, info, test) &&
            has_silenced_listeners(reader, impl + (i + 2) * reader->word))
            test->expected = INQUEST_EXPECTED_DEATH_TEST;
    }
}

bool googletest_find(struct frame_model *model, size_t thread, struct inquest_test *test)
{
    struct module_map *map = model->unwinder->map;
    struct address_space *space = &map->snapshot->space;
    struct reader reader = {
        map, {read_memory, map->snapshot, space->format}, space->format.word_size};

    (void)thread;
    ARRAY_FOR_EACH (place, &map->modules) {
        struct module *module = *place;
        const char *name = basename(module->info.path);
        /* It may be linked into any library, but then the stacks have led there. */
        bool is_likely = module->is_program || fnmatch("libg[tm][eo][sc][tk]*", name, 0) == 0 ||
                         (module->image && !module->is_vdso && !path_is_libc(name));
        uint64_t impl = is_likely ? find_impl(&reader, module) : 0;
        if (impl) {
            read_current_test(&reader, impl, test);
            return true;
        }
    }
    return false;
}
