/* Rust's harness, which `cargo test` runs. It gives each test a thread with the test's name. The
 * kernel keeps only 15 bytes of that and a core none, so it is read from the standard library's
 * record of the thread, to which a thread-local variable points. */
#include "lib/base/cleanup.h"
#include "lib/base/known_code.h"
#include "lib/base/text.h"
#include "lib/testing/memory_source.h"
#include "lib/testing/test.h"
#include "lib/values/thread_local.h"

#include <fnmatch.h>
#include <sys/param.h>

enum { MAX_LOCAL_WORDS = 512, THREAD_RECORD_WORDS = 8, MAX_THREADS = 1024, MAX_TABLES = 64 << 20 };
enum { KERNEL_NAME_LENGTH = 15, MAX_VARIANTS = 4 };

struct harness {
    struct frame_model *model;
    struct module_map *map;
    struct address_space *space;
    uint64_t word;
    struct bytes tables; /* the program's constants that hold pointers */
};

static uint64_t word_in(const struct harness *harness, uint64_t at)
{
    return bytes_at(harness->tables, at, harness->word);
}

/* It is 0, or in later releases a capacity that no String can have. */
static bool is_tag(const struct harness *harness, uint64_t word)
{
    return !word || word - (1ull << (8 * harness->word - 1)) < MAX_VARIANTS;
}

/* Any thread can have a name. A test's is also in the program's table of tests: as a pointer and a
 * length, after the tag of an enum. */
static bool is_listed(const struct harness *harness, const char *name, size_t length)
{
    uint64_t word = harness->word;
    char text[MAX_TEST_NAME];

    for (uint64_t at = word; at + 2 * word <= bytes_left(&harness->tables); at += word)
        if (word_in(harness, at + word) == length && is_tag(harness, word_in(harness, at - word)) &&
            memory_read(harness->map, word_in(harness, at), text, length) == length &&
            memcmp(text, name, length) == 0)
            return true;
    return false;
}

/* The name is a pointer and a length that counts its terminator. */
static const char *name_in_record(const struct harness *harness, uint64_t record)
{
    char text[MAX_TEST_NAME];

    for (uint64_t i = 0; i < THREAD_RECORD_WORDS; i++, record += harness->word) {
        uint64_t size = memory_peek_word(harness->space, record + harness->word);
        if (size > 1 && size <= sizeof text &&
            address_space_peek(harness->space, memory_peek_word(harness->space, record), text,
                               size) == size &&
            strnlen(text, size) == size - 1 && is_listed(harness, text, size - 1))
            return arena_string(&harness->map->arena, text);
    }
    return NULL;
}

static const char *test_named_by_thread(const struct harness *harness, size_t thread)
{
    struct module *program = harness->map->program;
    const struct elf_segment *locals = elf_layout_find(&program->layout, PT_TLS);
    uint64_t block;
    const char *name = NULL;

    if (!locals || !thread_local_block(harness->map, thread, program, &block))
        return NULL;
    for (uint64_t i = 0; i < MIN(locals->memory_size / harness->word, MAX_LOCAL_WORDS) && !name;
         i++) {
        uint64_t record = memory_peek_word(harness->space, block + i * harness->word);
        if (address_space_segment(harness->space, record))
            name = name_in_record(harness, record);
    }
    return name;
}

static const struct thread_frames *frames_of(struct frame_model *model, size_t thread)
{
    return test_has_stacks(model) ? frame_model_thread(model, thread) : NULL;
}

/* Up to Rust 1.66, tests that run one at a time run in the main thread. Then the outermost function
 * whose path within its crate is a test's name is that test. */
static const char *test_on_stack(const struct harness *harness, size_t thread)
{
    const struct thread_frames *frames = frames_of(harness->model, thread);

    for (size_t i = frames ? frames->count : 0, is_within = false; i--;) {
        const char *function = frames->named[i].location->function, *name;
        if (!function || !(name = strstr(function, "::")))
            continue;
        is_within |= function_is(function, "test::run_test*");
        const char *end = strstr(name += 2, "::{") ?: name + strlen(name);
        if (is_within && end - name < MAX_TEST_NAME &&
            is_listed(harness, name, (size_t)(end - name)))
            return arena_copy(&harness->map->arena, name, (size_t)(end - name));
    }
    return NULL;
}

static const char *test_of_thread(const struct harness *harness, size_t thread)
{
    const struct notes *notes = &harness->map->snapshot->notes;

    return notes->threads[thread].tid == notes->process.pid ? test_on_stack(harness, thread)
                                                            : test_named_by_thread(harness, thread);
}

/* The test that started a thread. A thread that was given no name inherits the kernel's name for
 * the test's thread. */
static const char *only_test_running(const struct harness *harness, size_t thread)
{
    const struct notes *notes = &harness->map->snapshot->notes;
    const char *inherited = notes->threads[thread].name, *any = NULL, *alike = NULL;
    size_t count = 0, alike_count = 0;

    for (size_t i = 0; i < notes->thread_count && notes->thread_count <= MAX_THREADS; i++) {
        const char *name = test_of_thread(harness, i);
        if (!name)
            continue;
        any = name, count++;
        if (strncmp(name, inherited, KERNEL_NAME_LENGTH) == 0)
            alike = name, alike_count++;
    }
    if (alike_count)
        return alike_count == 1 ? alike : NULL;
    /* The start of another test's name shows that the thread has outlived that test. */
    return count == 1 && !strstr(inherited, "::") &&
                   !(*inherited && is_listed(harness, inherited, strlen(inherited)))
               ? any
               : NULL;
}

static bool is_harness(struct frame_model *model)
{
    const struct module_map *map = model->unwinder->map;
    const struct notes *notes = &map->snapshot->notes;

    if (!map->program || fnmatch("*/deps/*-????????????????", map->program->info.path, 0) == 0)
        return map->program;
    for (size_t thread = 0; thread < notes->thread_count; thread++) {
        const struct thread_frames *frames =
            notes->threads[thread].tid == notes->process.pid ? frames_of(model, thread) : NULL;
        for (size_t i = 0; frames && i < frames->count; i++) {
            const char *function = frames->named[i].location->function;
            if (function && text_starts_with(function, "test::test_main"))
                return true;
        }
    }
    return false;
}

bool libtest_find(struct frame_model *model, size_t thread, struct inquest_test *test)
{
    struct module_map *map = model->unwinder->map;
    struct address_space *space = &map->snapshot->space;

    if (!is_harness(model) || !module_image(map, map->program))
        return false;
    const struct elf_segment *tables = elf_layout_find(&map->program->layout, PT_GNU_RELRO);
    size_t size = tables ? MIN(tables->memory_size, MAX_TABLES) : 0;
    AUTO_FREE uint8_t *copy = size ? malloc(size) : NULL;
    if (!copy)
        return size && (shortage_note(), false);
    size = address_space_peek(space, map->program->bias + tables->address, copy, size);
    struct harness harness = {model, map, space, space->format.word_size,
                              bytes_over(copy, size, space->format)};
    test->name = test_of_thread(&harness, thread);
    /* A process without stacks is asked which test started a child. Only the thread that started
     * the child can tell that. */
    if (!test->name && test_has_stacks(model))
        test->name = only_test_running(&harness, thread);
    return test->name;
}
