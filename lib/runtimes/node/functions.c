/* The name, file and line of a JavaScript function. */
#include "lib/base/bisect.h"
#include "lib/base/text.h"
#include "lib/runtimes/node/v8.h"

#include <ctype.h>
#include <stdio.h>
#include <sys/param.h>
#include <xxhash.h>

enum { SCRIPT_SOURCE = 8, SCRIPT_NAME = 16, SCRIPT_FIRST_LINE = 24 };

/* As in V8's own tracebacks. */
static const char anonymous[] = "<anonymous>";

/* V8 seldom has a script's table of lines, so this one is made, as far as it is needed. */
struct script {
    uint64_t object;
    const char *file;
    uint32_t scanned; /* characters */
    uint16_t last_character;
    ARRAY(uint32_t) line_starts; /* but for the first line's */
};

uint64_t v8_shared_info(const struct v8 *v8, uint64_t closure)
{
    uint64_t shared = v8_field(v8, closure, v8->layout->closure_shared);
    return v8_is(v8, shared, V8_SHARED_INFO) ? shared : 0;
}

uint64_t v8_script(const struct v8 *v8, uint64_t shared)
{
    /* Up to V8 11, a function that a debugger has looked at has the script in its debug info. */
    enum { DEBUG_INFO_SCRIPT = 24 };
    uint64_t script = v8_field(v8, shared, v8->layout->shared_script);

    if (!v8_is(v8, script, V8_SCRIPT) && v8_field(v8, script, V8_WORD) == shared)
        script = v8_field(v8, script, DEBUG_INFO_SCRIPT);
    return v8_is(v8, script, V8_SCRIPT) ? script : 0;
}

/* A function's scope info has the names of its locals, a word about each, its own name, a word
 * about that, and the name that V8 inferred from where it was assigned. */
static uint64_t name_in_scope(const struct v8 *v8, uint64_t scope)
{
    enum { LOCAL_COUNT = 24, FEWEST_IN_HASH_TABLE = 75 };
    uint64_t count = v8_field(v8, scope, LOCAL_COUNT) >> 32;
    uint64_t offset =
        v8->layout->scope_locals + ((count < FEWEST_IN_HASH_TABLE ? count : 1) + count) * V8_WORD;
    uint64_t name = v8_field(v8, scope, offset);

    return v8_string_length(v8, name) ? name : v8_field(v8, scope, offset + 2ull * V8_WORD);
}

/* A script's or a module's own code has no name. */
static bool is_top_level(const struct v8 *v8, uint64_t shared)
{
    /* Functions are numbered within their script. The number follows the script and 12 bytes. */
    return !v8_small_field(v8, shared, v8->layout->shared_script + V8_WORD + 12u, 4);
}

const char *v8_function_name(struct v8 *v8, uint64_t shared)
{
    char *text = table_get(&v8->names, shared);

    if (text)
        return text;
    uint64_t name = v8_field(v8, shared, v8->layout->shared_name);
    if (v8_is(v8, name, V8_SCOPE_INFO))
        name = is_top_level(v8, shared) ? 0 : name_in_scope(v8, name);
    if (!v8_string_length(v8, name))
        return anonymous;
    if ((text = v8_text(v8, name)))
        table_put(&v8->names, shared, text);
    return text;
}

/* An ES module is named by a URL. Works in place. */
static const char *path_from_url(char *name)
{
    static const char scheme[] = "file://";
    char *out = name;

    if (!text_starts_with(name, scheme))
        return name;
    for (const char *at = name + strlen(scheme); *at && !strchr("?#", *at); at++) {
        bool is_escape = *at == '%' && isxdigit((uint8_t)at[1]) && isxdigit((uint8_t)at[2]);
        *out++ = is_escape ? (char)strtoul((char[]){at[1], at[2], 0}, NULL, 16) : *at;
        at += is_escape ? 2 : 0;
    }
    *out = '\0';
    return name;
}

static void release_script(void *script)
{
    free(((struct script *)script)->line_starts.items);
}

static struct script *script_at(struct v8 *v8, uint64_t object)
{
    struct arena *arena = &v8->runtime.unwinder->arena;
    struct script *script = table_get(&v8->scripts, object);

    if (script)
        return script;
    script = ARENA_NEW(arena, struct script);
    if (!script || !arena_defer(arena, release_script, script))
        return NULL;
    uint64_t name = v8_field(v8, object, SCRIPT_NAME);
    char *text = v8_text(v8, name);
    script->object = object;
    script->file = text ? path_from_url(text) : v8_string_length(v8, name) ? NULL : anonymous;
    table_put(&v8->scripts, object, script);
    return script;
}

static bool is_line_break(uint16_t unit)
{
    enum { LINE_SEPARATOR = 0x2028, PARAGRAPH_SEPARATOR = 0x2029 };
    return unit == '\n' || unit == '\r' || unit == LINE_SEPARATOR || unit == PARAGRAPH_SEPARATOR;
}

static bool scan_lines(struct v8 *v8, struct script *script, uint64_t source, uint32_t end)
{
    enum { STEP = 2048 };
    uint16_t units[STEP];

    while (script->scanned < end) {
        uint32_t count = MIN(end - script->scanned, STEP);
        if (!v8_read_units(v8, source, script->scanned, count, units))
            return false;
        for (const uint16_t *unit = units; unit < units + count; unit++) {
            bool ends_line =
                is_line_break(*unit) && (*unit != '\n' || script->last_character != '\r');
            script->last_character = *unit;
            script->scanned++;
            if (ends_line &&
                (!v8_spend(v8, 16) || !ARRAY_PUSH(&script->line_starts, script->scanned)))
                return false;
        }
    }
    return true;
}

struct inquest_location v8_locate(struct v8 *v8, uint64_t shared, int32_t position)
{
    uint64_t object = v8_script(v8, shared);
    struct script *script = object ? script_at(v8, object) : NULL;
    struct inquest_location location = {v8_function_name(v8, shared), script ? script->file : NULL};

    if (script && position >= 0 &&
        scan_lines(v8, script, v8_field(v8, object, SCRIPT_SOURCE), (uint32_t)position)) {
        int64_t line = 1 + (int64_t)v8_integer(v8_field(v8, object, SCRIPT_FIRST_LINE)) +
                       (int64_t)COUNT_LEADING(script->line_starts.count, i,
                                              script->line_starts.items[i] <= (uint32_t)position);
        location.line = (unsigned)MAX(line, 0);
    }
    return location;
}

static uint32_t hash_line(struct v8 *v8, const struct script *script, unsigned line)
{
    /* A longer one is minified code, which is different in every release. */
    enum { LONGEST = 240 };
    uint64_t source = v8_field(v8, script->object, SCRIPT_SOURCE);
    int64_t index = (int64_t)line - 1 - v8_integer(v8_field(v8, script->object, SCRIPT_FIRST_LINE));
    uint16_t units[LONGEST];
    uint8_t text[LONGEST];
    size_t at, length = 0;

    if (index < 0 || (uint64_t)index > script->line_starts.count)
        return 0;
    uint32_t start = index ? script->line_starts.items[index - 1] : 0;
    uint32_t count = MIN(v8_string_length(v8, source) - start, LONGEST);
    if (!count || !v8_read_units(v8, source, start, count, units))
        return 0;
    /* After CR LF, the line is taken to start at the LF. */
    for (at = units[0] == '\n'; at < count && !is_line_break(units[at]); at++)
        if (units[at] > ' ')
            text[length++] = (uint8_t)units[at];
    return at < LONGEST ? XXH32(text, length, 0) : 0;
}

uint32_t v8_line_hash(struct v8 *v8, const struct inquest_location *location)
{
    for (size_t i = 0; location->line && i < v8->scripts.capacity; i++) {
        const struct script *script = v8->scripts.slots[i].value;
        if (script && script->file == location->file && script->file != anonymous)
            return hash_line(v8, script, location->line);
    }
    return 0;
}
