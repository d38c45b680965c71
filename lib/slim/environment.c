/* Finds the environment strings. From the bottom up, a process starts with: argc, argv, envp, the
 * auxiliary vector, the AT_RANDOM bytes, the arguments' strings, the environment's, and AT_EXECFN.
 */
#include "lib/slim/runtime.h"
#include "lib/slim/selection.h"

#include <ctype.h>
#include <sys/param.h>

enum {
    MAX_VECTOR_WORDS = 1 << 20,
    MAX_LATER_VARIABLES = 1 << 12,
    MAX_ARGUMENT_SIZE = 128 << 10,
    RANDOM_SIZE = 16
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

/* argc is a number followed by that many pointers to the strings, and then a null. */
static bool find_argc(const struct start_area *area, uint64_t from, uint64_t *place,
                      uint64_t *count)
{
    uint64_t run = 0, word, at = from - from % area->word_size;
    bool null_above = false;

    for (int i = 0;
         i < MAX_VECTOR_WORDS && address_space_word(area->space, at -= area->word_size, &word);
         i++) {
        if (null_above && word && word == run) {
            *place = at;
            *count = word;
            return true;
        }
        run = points_at_strings(area, word) ? run + 1 : 0;
        null_above = !word || (null_above && run);
    }
    return false;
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

static struct span initial_strings(struct module_map *map)
{
    struct snapshot *snapshot = map->snapshot;
    const uint64_t *auxv = snapshot->notes.auxv;
    const struct segment *stack = address_space_segment(&snapshot->space, auxv[AT_RANDOM]);
    struct start_area area = {&snapshot->space, snapshot->space.format.word_size};
    uint64_t place, count;

    if (!auxv[AT_RANDOM] || !stack)
        return area.strings;
    area.strings = (struct span){auxv[AT_RANDOM] + RANDOM_SIZE, stack->end};
    if (points_at_strings(&area, auxv[AT_EXECFN]))
        area.strings.end = auxv[AT_EXECFN];
    /* If the vectors have been overwritten, the arguments are blanked too. */
    if (find_argc(&area, auxv[AT_RANDOM], &place, &count))
        area.strings.start = end_of_arguments(&area, place, count);
    return area.strings;
}

/* A damaged list can point anywhere, and blanking a live stack would change the report. */
static bool is_variable(struct address_space *space, uint64_t address)
{
    char head[256];
    size_t size = address_space_read(space, address, head, sizeof head), length = 0;

    while (length < size && isgraph((unsigned char)head[length]) && head[length] != '=')
        length++;
    return length && length < size && head[length] == '=';
}

/* setenv() puts its strings in the heap, often in the pages that hold the loader's lists. */
static void add_later_variables(struct selection *selection, const struct start_area *area,
                                uint64_t environ_place)
{
    uint64_t list, text;

    if (!environ_place || !address_space_word(area->space, environ_place, &list))
        return;
    for (uint64_t i = 0; i < MAX_VECTOR_WORDS && selection->spans.count < MAX_LATER_VARIABLES &&
                         address_space_word(area->space, list + i * area->word_size, &text) && text;
         i++)
        if (!points_at_strings(area, text) && is_variable(area->space, text))
            selection->failed |=
                !ARRAY_PUSH(&selection->spans, (struct span){text, string_end(area, text)});
}

void selection_init_environment(struct selection *selection, struct module_map *map)
{
    struct address_space *space = &map->snapshot->space;
    struct start_area area = {space, space->format.word_size, initial_strings(map)};

    *selection = (struct selection){0};
    selection->failed = !ARRAY_PUSH(&selection->spans, area.strings);
    /* A program that names the variable has the live copy of it. */
    ARRAY_FOR_EACH (module, &map->modules)
        if ((*module)->is_program || module_is_libc(*module))
            add_later_variables(selection, &area, module_variable(map, *module, "__environ"));
}
