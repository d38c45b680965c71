#include "lib/triage/libraries/text_place.h"

#include "lib/base/cleanup.h"
#include "lib/base/utf8.h"
#include "lib/triage/calls/call_format.h"
#include "lib/triage/calls/call_values.h"
#include "lib/triage/text_layout.h"

#include <regex.h>
#include <sys/param.h>

enum {
    NAMELESS_DEPTH = 8,
    MAX_FRAME_WORDS = 512,
    MAX_BUFFER_SEARCH = 16 << 10,
    MAX_MEMBERS = 24,
    MAX_OBJECT = 1 << 16
};

struct reader {
    const struct triage *triage;
    const struct text_place *place;
    regex_t pattern;
    uint64_t lowest, highest; /* of the pointers that are followed */
    /* What the pointers led to. The second is for texts whose bytes could also be an address. */
    struct finding {
        const char *text;
        bool is_ambiguous;
    } findings[2];
};

static const char *first_group(const struct triage *triage, const regex_t *pattern,
                               const char *text)
{
    regmatch_t groups[2];

    if (!text || regexec(pattern, text, LENGTH(groups), groups, 0) != 0)
        return NULL;
    if (groups[1].rm_so < 0)
        return text;
    return arena_copy(triage->arena, text + groups[1].rm_so,
                      (size_t)(groups[1].rm_eo - groups[1].rm_so));
}

const char *text_match(const struct triage *triage, const char *text, const char *pattern)
{
    regex_t compiled;

    if (regcomp(&compiled, pattern, REG_EXTENDED) != 0)
        return NULL;
    text = first_group(triage, &compiled, text);
    regfree(&compiled);
    return text;
}

static const char *if_fitting(const struct reader *reader, const char *text)
{
    return first_group(reader->triage, &reader->pattern, text);
}

static const char *through_inner_pointer(const struct reader *reader, uint64_t object)
{
    const struct triage *triage = reader->triage;
    const char *text = NULL;

    for (uint64_t i = 0; i < MAX_MEMBERS && !text; i++) {
        uint64_t pointer = triage_word(triage, object + i * triage->word_size);
        if (pointer - object < MAX_OBJECT)
            text = if_fitting(reader, triage_text(triage, pointer, MAX_MESSAGE_SIZE));
    }
    return text;
}

static const char *follow(const struct reader *reader, uint64_t pointer)
{
    const struct triage *triage = reader->triage;
    const struct text_place *place = reader->place;

    if (place->member)
        pointer = triage_word(triage, pointer + place->member * triage->word_size);
    pointer += place->skip_words * triage->word_size + place->skip_bytes;
    switch (place->layout) {
    case LAYOUT_INNER_POINTER:
        return through_inner_pointer(reader, pointer);
    case LAYOUT_QSTRING:
        return if_fitting(reader, qstring_text(triage, pointer));
    case LAYOUT_POSTGRESQL_PANIC:
        return postgresql_panic_text(triage, pointer);
    case LAYOUT_D_THROWABLE:
        return if_fitting(reader, d_throwable_text(triage, pointer));
    default:
        return if_fitting(reader, triage_text(triage, pointer, MAX_MESSAGE_SIZE));
    }
}

static struct last_words read_argument(const struct reader *reader,
                                       const struct call_arguments *arguments)
{
    const struct triage *triage = reader->triage;
    const struct text_place *place = reader->place;
    struct last_words words = {0};
    uint64_t pointer, slice[2];

    if (place->layout == LAYOUT_FORMAT)
        words.text = call_format(arguments, place->number, &words.has_gaps);
    else if (place->layout == LAYOUT_SLICE && call_slice(arguments, place->number, slice))
        words.text = counted_text(triage, slice[0], slice[1]);
    else if (place->layout != LAYOUT_SLICE && call_argument(arguments, place->number, &pointer))
        words.text = follow(reader, pointer);
    return words;
}

static const char *read_variable(const struct reader *reader, size_t index)
{
    const struct triage *triage = reader->triage;
    struct module *module = module_map_find(triage->modules, triage->frames[index].lookup_address);
    uint64_t address = module ? module_variable(triage->modules, module, reader->place->name) : 0;

    if (!address)
        return NULL;
    return follow(reader,
                  reader->place->origin == ORIGIN_OBJECT ? address : triage_word(triage, address));
}

/* The messages that are sought this way were made at run time, and are not on the stack. */
static void consider_pointer(struct reader *reader, uint64_t pointer)
{
    const struct triage *triage = reader->triage;
    const struct segment *stack = snapshot_stack_segment(triage->snapshot, triage->frames->sp);

    if (pointer < reader->lowest || pointer > reader->highest ||
        !triage_is_writable(triage, pointer) ||
        (stack && pointer >= stack->start && pointer < stack->end))
        return;
    const char *text = follow(reader, pointer);
    if (!text || !text_is_utf8(text))
        return;
    bool may_be_address =
        !reader->place->pattern && reader->place->layout == LAYOUT_C_STRING &&
        address_space_segment(&triage->snapshot->space, triage_word(triage, pointer));
    struct finding *finding = &reader->findings[may_be_address];
    finding->is_ambiguous |= finding->text && strcmp(finding->text, text) != 0;
    finding->text = text;
}

static bool follows_name(const struct reader *reader, uint64_t slot)
{
    const struct triage *triage = reader->triage;
    const char *name = reader->place->name, *text;

    text = triage_text(triage, triage_word(triage, slot - triage->word_size), strlen(name) + 1);
    return text && strcmp(text, name) == 0;
}

static void consider_frame(struct reader *reader, size_t index)
{
    const struct triage *triage = reader->triage;
    const struct inquest_frame *frame = &triage->frames[index];
    uint64_t size = triage->word_size, value;

    if (index + 1 >= triage->frame_count)
        return;
    for (uint64_t at = frame->sp; at < MIN(frame[1].sp, frame->sp + MAX_FRAME_WORDS * size);
         at += size)
        if (!reader->place->name || follows_name(reader, at))
            consider_pointer(reader, triage_word(triage, at));
    for (unsigned number = 0; !reader->place->name && number < REGISTER_SPECIAL; number++)
        if (triage->unwinder->arch->preserved & REGISTER_BIT(number) &&
            triage_register(triage, index, number, &value))
            consider_pointer(reader, value);
}

static const char *read_pointers(struct reader *reader, size_t first, size_t last)
{
    for (size_t index = first; index <= last; index++)
        consider_frame(reader, index);
    const struct finding *best = &reader->findings[!reader->findings[0].text];
    return best->is_ambiguous ? NULL : best->text;
}

static const char *read_static_pointers(struct reader *reader, size_t index)
{
    const struct triage *triage = reader->triage;
    struct module *module = module_map_find(triage->modules, triage->frames[index].lookup_address);

    if (!module || !module->layout.count)
        return NULL;
    reader->lowest = module->info.start;
    reader->highest = module->bias + elf_layout_end(&module->layout);
    return read_pointers(reader, 0, index + NAMELESS_DEPTH);
}

/* The lowest match is the one. A buffer is filled from its start, so older text lies higher up. */
static const char *read_buffer(const struct reader *reader, uint64_t start, uint64_t end)
{
    size_t size = MIN(end - start, MAX_BUFFER_SEARCH);
    AUTO_FREE char *bytes = calloc(size + 1, 1);
    const char *text = NULL;

    size = bytes ? memory_read(reader->triage->modules, start, bytes, size) : 0;
    for (size_t at = 0; at < size && !text; at += strlen(bytes + at) + 1)
        text = bytes[at] ? if_fitting(reader, bytes + at) : NULL;
    return text && text_is_utf8(text) ? text : NULL;
}

static const char *read_text(struct reader *reader, size_t index)
{
    struct stack_window window = triage_window(reader->triage, index + 1);
    uint64_t sp = reader->triage->frames->sp;

    switch (reader->place->origin) {
    case ORIGIN_OBJECT:
    case ORIGIN_VARIABLE:
        return read_variable(reader, index);
    case ORIGIN_OWN_POINTER:
        return read_pointers(reader, index, index);
    case ORIGIN_NEARBY_POINTER:
        return read_pointers(reader, 0, index + 1);
    case ORIGIN_STATIC_POINTER:
        return read_static_pointers(reader, index);
    case ORIGIN_BUFFER:
        return window.end > sp ? read_buffer(reader, sp, window.end) : NULL;
    default:
        return read_buffer(reader, window.start, window.end);
    }
}

struct last_words text_place_read(const struct triage *triage, const struct text_place *place,
                                  size_t index, const struct call_arguments *arguments)
{
    struct reader reader = {triage, place, .highest = UINT64_MAX};

    if (regcomp(&reader.pattern, place->pattern ? place->pattern : "^", REG_EXTENDED) != 0)
        return (struct last_words){0};
    struct last_words words = place->origin == ORIGIN_ARGUMENT
                                  ? read_argument(&reader, arguments)
                                  : (struct last_words){read_text(&reader, index)};
    regfree(&reader.pattern);
    return words;
}
