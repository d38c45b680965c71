/* Finds the environment strings. From the bottom up, a process starts with: argc, argv, envp, the
 * auxiliary vector, the AT_RANDOM bytes, the arguments' strings, the environment's, and AT_EXECFN.
 */
#include "lib/slim/environment.h"

#include "lib/base/cleanup.h"
#include "lib/base/libc_names.h"
#include "lib/slim/needed_text.h"

#include <ctype.h>
#include <sys/param.h>

enum {
    MAX_VECTOR_WORDS = 1 << 20,
    /* Linux starts no program with more than 6 MiB of arguments and environment. */
    MAX_TEXT_SIZE = 16 << 20,
    SCAN_SIZE = 64 << 10,
    LONGEST_NAME = 256,
    SHORTEST_NAME = 3,
    MAX_ARGUMENT_SIZE = 128 << 10,
};

struct start_area {
    struct address_space *space;
    unsigned word_size;
    struct span strings;
};

static bool points_at_strings(const struct start_area *area, uint64_t word)
{
    return word >= area->strings.start && word < area->strings.end;
}

static uint64_t string_end(const struct start_area *area, uint64_t start)
{
    uint8_t byte = 1;

    for (int i = 0;
         byte && i < MAX_ARGUMENT_SIZE && address_space_read(area->space, start, &byte, 1); i++)
        start++;
    return start;
}

/* Where the last argument ends. envp alone would miss a variable that has since been unset. */
static uint64_t end_of_arguments(const struct start_area *area, uint64_t argc_place, uint64_t count)
{
    uint64_t last = 0, end, word, at = argc_place + area->word_size;

    for (; count-- && address_space_word(area->space, at, &word); at += area->word_size)
        last = points_at_strings(area, word) ? MAX(last, word) : last;
    end = last ? string_end(area, last) : area->strings.start;
    while (address_space_word(area->space, at += area->word_size, &word) && word)
        end = points_at_strings(area, word) ? MIN(end, word) : end;
    return end;
}

static struct span initial_strings(const struct module_map *map)
{
    struct snapshot *snapshot = map->snapshot;
    const uint64_t *auxv = snapshot->notes.auxv;
    const struct segment *stack = address_space_segment(&snapshot->space, auxv[AT_RANDOM]);
    struct start_area area = {&snapshot->space, snapshot->space.format.word_size};

    if (!auxv[AT_RANDOM] || !stack)
        return area.strings;
    area.strings = (struct span){auxv[AT_RANDOM] + RANDOM_SIZE, stack->end};
    if (points_at_strings(&area, auxv[AT_EXECFN]))
        area.strings.end = auxv[AT_EXECFN];
    /* If the vectors have been overwritten, the arguments are blanked too. */
    uint64_t place = snapshot_find_argc(map->snapshot, area.strings.end, false), count;
    if (place && address_space_word(area.space, place, &count))
        area.strings.start = end_of_arguments(&area, place, count);
    return area.strings;
}

struct text_reader {
    struct start_area area;
    struct secrets *secrets;
    struct table seen; /* by address, the variables that have been added */
    uint64_t total_size;
};

/* False unless all of it was dumped. */
static bool add_text(struct text_reader *reader, struct span span,
                     void (*add)(struct secrets *secrets, const char *text, size_t size))
{
    uint64_t size = span.end - MIN(span.start, span.end);

    reader->total_size += MIN(size, MAX_TEXT_SIZE + 1);
    if (reader->total_size > MAX_TEXT_SIZE)
        return false;
    AUTO_FREE char *text = malloc(size + 1);
    size_t dumped = text ? address_space_read(reader->area.space, span.start, text, size) : 0;
    reader->secrets->failed |= !text;
    add(reader->secrets, text, dumped);
    return dumped == size;
}

static void add_variable(struct text_reader *reader, uint64_t address)
{
    if (points_at_strings(&reader->area, address) || table_get(&reader->seen, address))
        return;
    reader->secrets->failed |= !table_put(&reader->seen, address, reader);
    add_text(reader, (struct span){address, string_end(&reader->area, address)},
             secrets_add_variables);
}

/* A damaged list can point anywhere, and masking a live stack would change the report. */
static bool is_variable(struct address_space *space, uint64_t address)
{
    char head[LONGEST_NAME];
    size_t size = address_space_read(space, address, head, sizeof head), length = 0;

    while (length < size && isgraph((unsigned char)head[length]) && head[length] != '=')
        length++;
    return length && length < size && head[length] == '=';
}

/* setenv() puts its strings in the heap, often in the pages that hold the loader's lists. */
static void add_listed_variables(struct text_reader *reader, uint64_t environ_place)
{
    const struct start_area *area = &reader->area;
    uint64_t list, text;

    if (!environ_place || !address_space_word(area->space, environ_place, &list))
        return;
    for (uint64_t i = 0; i < MAX_VECTOR_WORDS && reader->total_size <= MAX_TEXT_SIZE &&
                         address_space_word(area->space, list + i * area->word_size, &text) && text;
         i++)
        if (is_variable(area->space, text))
            add_variable(reader, text);
}

/* The length of the NAME in NAME=VALUE, if it is in capitals and the whole is a string of text. */
static size_t name_length(const char *first, const char *equals, const char *last)
{
    const char *name = equals, *end = equals;

    while (name > first && (isupper((unsigned char)name[-1]) || isdigit((unsigned char)name[-1]) ||
                            name[-1] == '_'))
        name--;
    if (equals - name < SHORTEST_NAME)
        return 0;
    while (end < last && (isprint((unsigned char)*end) || (end - name >= PIECE_SIZE && *end)))
        end++;
    return end - name >= PIECE_SIZE && (end == last || !*end) ? (size_t)(equals - name) : 0;
}

/* A script's source is full of NAME=VALUE, but a variable is a string of its own. */
static bool is_deep_in_text(struct address_space *space, uint64_t address)
{
    uint8_t before[LONGEST_NAME];

    if (address_space_read(space, address - sizeof before, before, sizeof before) != sizeof before)
        return false;
    for (size_t i = 0; i < sizeof before; i++)
        if (before[i] < ' ' && !isspace(before[i]))
            return false;
    return true;
}

/* `environ` does not list a variable that has been unset or replaced, and cannot be found at all
 * without the C library's file. So memory is also searched for text of the form NAME=VALUE. */
static void add_unlisted_variables(struct text_reader *reader, struct span span)
{
    char text[SCAN_SIZE];

    for (uint64_t at = span.start; at < span.end && reader->total_size <= MAX_TEXT_SIZE;
         at += SCAN_SIZE - LONGEST_NAME) {
        const char *end =
            text + address_space_read(reader->area.space, at, text, MIN(span.end - at, SCAN_SIZE));
        for (const char *next = text; (next = memchr(next, '=', (size_t)(end - next))); next++) {
            size_t length = name_length(text, next, end);
            if (length) {
                uint64_t name = at + (size_t)(next - text) - length;
                if (!is_deep_in_text(reader->area.space, name))
                    add_variable(reader, name);
                next += strnlen(next, (size_t)(end - next)) - 1;
            }
        }
    }
}

/* The arguments and the program's path, which lie on each side of the environment. */
static void add_needed_arguments(struct text_reader *reader, const struct notes *notes)
{
    struct span initial = reader->area.strings;

    if (initial.start) {
        add_text(reader, (struct span){notes->auxv[AT_RANDOM], initial.start}, secrets_add_needed);
        add_text(reader, (struct span){initial.end, string_end(&reader->area, initial.end)},
                 secrets_add_needed);
    }
}

bool environment_init(struct environment *environment, const struct frame_model *model,
                      const char *last_words, const struct selection *selection,
                      struct inquest_error *error)
{
    struct module_map *map = model->unwinder->map;
    struct address_space *space = &map->snapshot->space;
    struct span initial = initial_strings(map);
    struct text_reader reader = {{space, space->format.word_size, initial}, &environment->secrets};

    *environment = (struct environment){initial};
    add_needed_arguments(&reader, &map->snapshot->notes);
    needed_text_add(&environment->secrets, model, last_words, selection);
    bool is_known = initial.start && add_text(&reader, initial, secrets_add_variables);
    /* A core that is slim already may have left the environment out, but was masked with it. */
    environment->secrets.hides_all_text = !is_known && !map->snapshot->notes.has_original_id;
    /* If the program refers to `environ`, the copy in use is the program's and not the C library's.
     */
    ARRAY_FOR_EACH (module, &map->modules)
        if ((*module)->is_program || path_is_libc((*module)->info.path))
            add_listed_variables(&reader, module_variable(map, *module, "__environ"));
    ARRAY_FOR_EACH (span, &selection->spans)
        add_unlisted_variables(&reader, *span);
    table_deinit(&reader.seen);
    if (reader.total_size > MAX_TEXT_SIZE)
        return error_set(error, INQUEST_ERROR_LIMIT,
                         "the arguments and environment are larger than the limit of %d MiB",
                         MAX_TEXT_SIZE >> 20);
    return !environment->secrets.failed || error_no_memory(error);
}

void environment_deinit(struct environment *environment)
{
    secrets_deinit(&environment->secrets);
}
