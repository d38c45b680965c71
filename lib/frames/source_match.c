/* DWARF 5 can hold a checksum of each file, and clang writes one. gcc does not, but its line table
 * is a fingerprint too: each row has a line and a column, at which a token must start. */
#include "lib/frames/source_match.h"

#include "lib/base/cleanup.h"
#include "lib/base/clock.h"
#include "lib/base/io.h"
#include "lib/base/text.h"
#include "lib/dwarf/scopes.h"
#include "lib/elf/go_table.h"
#include "lib/frames/folded.h"

#include <ctype.h>
#include <sys/stat.h>

/* From libiberty, whose header for it is not installed everywhere. */
void *md5_buffer(const char *buffer, size_t size, void *digest);

enum { MAX_SOURCE_SIZE = 64 << 20 };
/* Rows further below the line say nothing of what is shown. */
enum { LINES_BELOW = 5 };
/* So many columns do not all fit by chance. */
enum { CONVINCING_COLUMNS = 12 };

struct comparison {
    struct code_place place;
    const struct source_candidate *candidate;
    char *text;
    size_t size;
    ARRAY(const char *) lines; /* where each starts, and where the last ends */
    bool is_untouched;         /* at the exact path, and no newer than the binary */
    enum inquest_source_evidence match;
};

static bool has_line(const struct comparison *self, uint64_t line)
{
    return line && line < self->lines.count;
}

static bool starts_token(const struct comparison *self, const struct line_row *row)
{
    if (!has_line(self, row->line))
        return false;
    const char *start = self->lines.items[row->line - 1];
    if (row->column > self->lines.items[row->line] - start + 1)
        return false;
    const char *at = start + row->column - 1;
    /* Compilers differ in how they count wide characters, and rustc points just past a closing
     * brace. */
    for (const char *before = start; before < at; before++)
        if (!isascii(*before) || (*before == '}' && before + 1 == at))
            return true;
    return at < self->lines.items[row->line] && !isspace((unsigned char)*at) &&
           (at == start || !is_identifier_character(*at) || !is_identifier_character(at[-1]));
}

static bool line_has_word(const struct comparison *self, uint64_t line, const char *word,
                          size_t length)
{
    if (!has_line(self, line))
        return false;
    const char *start = self->lines.items[line - 1], *end = self->lines.items[line];
    for (const char *at = start; (at = memmem(at, (size_t)(end - at), word, length)); at++)
        if ((at == start || !is_identifier_character(at[-1])) &&
            !is_identifier_character(at[length]))
            return true;
    return false;
}

/* Goes by the name without template arguments, or Go's package and receiver. */
static bool line_has_function(const struct comparison *self, uint64_t line, const char *name)
{
    const char *end = name + strcspn(name, "<["), *start = end;

    while (start > name && is_identifier_character(start[-1]))
        start--;
    return start < end && line_has_word(self, line, start, (size_t)(end - start));
}

static bool is_this_file(const struct comparison *self, struct unit *unit, uint64_t file)
{
    const char *path = line_table_path(&unit->lines, file, &unit->info->image->arena);
    return path && strcmp(path, self->candidate->path) == 0;
}

/* Is one of the functions at the place named on the line where DWARF says that it is declared? */
static bool has_function(const struct comparison *self, struct unit *unit)
{
    Dwarf_Die scopes[MAX_SCOPES];

    for (size_t i = unit_scopes(unit, self->place.address, scopes); i-- > 0;) {
        struct scope_declaration declared = scope_declaration(unit->info, scopes[i]);
        if (!declared.name ||
            (declared.file != UINT64_MAX && !is_this_file(self, unit, declared.file)))
            continue;
        /* Where a declaration has no line, the function's first instruction has it. */
        Dwarf_Addr entry;
        const struct line_row *row = !declared.line && die_low_pc(&scopes[i], &entry)
                                         ? line_table_find(&unit->lines, entry)
                                         : NULL;
        if (line_has_function(self, row ? row->line : declared.line, declared.name))
            return true;
    }
    return false;
}

static enum inquest_source_evidence match_shape(const struct comparison *self, struct unit *unit)
{
    size_t fits = 0, misfits = 0;
    uint64_t file = UINT64_MAX;
    bool is_ours = false;

    ARRAY_FOR_EACH (row, &unit->lines.rows) {
        if (row->file != file)
            is_ours = is_this_file(self, unit, file = row->file);
        if (is_ours && row->line && row->column && row->line <= self->candidate->line + LINES_BELOW)
            ++*(starts_token(self, row) ? &fits : &misfits);
    }
    /* Generated code can have rows that fit nothing. */
    if (self->is_untouched)
        return !misfits             ? INQUEST_SOURCE_LINES_AND_AGE
               : misfits < fits / 4 ? INQUEST_SOURCE_LINES
                                    : INQUEST_SOURCE_NONE;
    /* With no columns, only a function's name is left, and any project has a main(). */
    if (misfits || (!fits && !self->candidate->is_at_exact_path))
        return INQUEST_SOURCE_NONE;
    return fits >= CONVINCING_COLUMNS || has_function(self, unit) ? INQUEST_SOURCE_LINES
                                                                  : INQUEST_SOURCE_NONE;
}

static enum inquest_source_evidence match_unit(const struct comparison *self, struct unit *unit)
{
    _Alignas(uint32_t) uint8_t digest[MD5_SIZE];
    bool is_listed = false;

    line_table_run(&unit->lines);
    for (size_t i = 0; i < unit->lines.files.count; i++) {
        const uint8_t *md5 = unit->lines.files.items[i].md5;
        if (!is_this_file(self, unit, i))
            continue;
        if (md5)
            return memcmp(md5_buffer(self->text, self->size, digest), md5, MD5_SIZE) == 0
                       ? INQUEST_SOURCE_CHECKSUM
                       : INQUEST_SOURCE_NONE;
        is_listed = true;
    }
    return is_listed ? match_shape(self, unit) : INQUEST_SOURCE_NONE;
}

/* Go's tables have no columns. A function's first instruction is on the line that declares it. */
static enum inquest_source_evidence match_go(const struct comparison *self,
                                             const struct go_function *function)
{
    const struct naming *entry = image_symbolize(self->place.image, function->entry);
    const struct inquest_location *declared = entry ? naming_outermost(entry) : NULL;

    if (self->is_untouched)
        return INQUEST_SOURCE_LINES_AND_AGE;
    return self->candidate->is_at_exact_path && declared && declared->file &&
                   strcmp(declared->file, self->candidate->path) == 0 &&
                   line_has_function(self, declared->line, function->name)
               ? INQUEST_SOURCE_LINES
               : INQUEST_SOURCE_NONE;
}

/* A folded function can be in another unit than the address is. */
static void compare(void *context)
{
    struct comparison *self = context;
    struct unit *unit = debug_info_unit(self->place.image, self->place.address);
    const struct naming *naming = image_symbolize(self->place.image, self->place.address);

    if (unit)
        self->match = match_unit(self, unit);
    for (; naming && self->match == INQUEST_SOURCE_NONE; naming = naming->next_folded) {
        struct unit *own = naming_function(naming, self->place.image).unit;
        if (own && own != unit)
            self->match = match_unit(self, own);
    }
}

static bool split_lines(struct comparison *self)
{
    const char *at = self->text, *end = at + self->size;

    /* Columns are counted from after a byte order mark. */
    at += strncmp(at, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    while (ARRAY_PUSH(&self->lines, at)) {
        if (at == end || self->lines.count > self->candidate->line + LINES_BELOW)
            return true;
        const char *newline = memchr(at, '\n', (size_t)(end - at));
        at = newline ? newline + 1 : end;
    }
    return false;
}

/* Stripping or copying a program makes it newer, so the older of its files counts. */
static bool is_older_than_build(const struct stat *status, const struct image *image)
{
    uint64_t modified = nanoseconds(status->st_mtim);

    return (!image->debug || modified <= image->debug->stamp.modified) &&
           (!image->binary || modified <= image->binary->stamp.modified);
}

enum inquest_source_evidence source_match(struct code_place place,
                                          const struct source_candidate *candidate)
{
    struct go_function function;
    bool is_go = go_function_at(image_go_tables(place.image), place.address, &function);
    struct stat status;

    if (fstat(candidate->fd, &status) != 0 || status.st_size > MAX_SOURCE_SIZE ||
        (!image_debug_file(place.image) && !is_go))
        return INQUEST_SOURCE_NONE;
    AUTO_FREE char *text = calloc((size_t)status.st_size + 1, 1);
    if (!text)
        return INQUEST_SOURCE_NONE;
    struct comparison self = {
        place, candidate, text, read_at(candidate->fd, text, (size_t)status.st_size, 0),
        .is_untouched = candidate->is_at_exact_path && is_older_than_build(&status, place.image)};
    bool is_done = split_lines(&self) && has_line(&self, candidate->line);
    if (is_done && is_go)
        self.match = match_go(&self, &function);
    else if (is_done)
        is_done = dwarf_try(compare, &self);
    finder_blame(place.image->finder, NULL);
    free(self.lines.items);
    return is_done ? self.match : INQUEST_SOURCE_NONE;
}
