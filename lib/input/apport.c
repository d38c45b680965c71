/* The core inside an Apport crash file: "Key: value" lines, where the value of CoreDump is a
 * compressed stream in indented lines of base64, each padded on its own. */
#include "lib/input/source.h"

#include <ctype.h>
#include <resolv.h>
#include <string.h>

enum { HEAD_SIZE = 4096, BATCH_CHARACTERS = 4096, MAX_FIELD_SIZE = 512 };

struct apport {
    struct source source;
    bool found, in_line;
    char fields[APPORT_FIELDS_SIZE];
    size_t fields_size;
    uint8_t decoded[BATCH_CHARACTERS], *at, *end;
};

static bool starts_with(struct source *text, const char *prefix)
{
    size_t length = strlen(prefix);
    return source_fill(text, length) >= length && !strncasecmp((char *)text->at, prefix, length);
}

static bool skip_line(struct source *text)
{
    size_t available;

    while ((available = source_fill(text, 1))) {
        uint8_t *newline = memchr(text->at, '\n', available);
        text->at = newline ? newline + 1 : text->end;
        if (newline)
            return true;
    }
    return false;
}

/* Keeps the line if it is a short field, and passes it. False at the end of the text. */
static bool read_field(struct apport *self)
{
    struct source *text = self->source.inner;
    size_t available = source_fill(text, MAX_FIELD_SIZE), length = 0;

    while (length < MIN(available, MAX_FIELD_SIZE) && text->at[length] >= ' ')
        length++;
    if (length && length < MAX_FIELD_SIZE && *text->at != ' ' &&
        self->fields_size + length + 2 <= sizeof self->fields) {
        memcpy(self->fields + self->fields_size, text->at, length);
        self->fields_size += length + 1;
    }
    return skip_line(text);
}

static bool find_core(struct apport *self)
{
    while (!starts_with(self->source.inner, "CoreDump: base64"))
        if (!read_field(self))
            return false;
    return skip_line(self->source.inner);
}

/* Collects base64 characters up to the end of a line. Returns 0 when the value has ended. */
static size_t next_characters(struct apport *self, char *characters)
{
    struct source *text = self->source.inner;
    size_t count = 0;

    while (count < BATCH_CHARACTERS && (text->at < text->end || source_fill(text, 1))) {
        uint8_t character = *text->at;
        if (character > ' ' && !self->in_line)
            break;
        text->at++;
        self->in_line = character != '\n';
        if (character > ' ')
            characters[count++] = (char)character;
        else if (count && !self->in_line)
            break;
    }
    /* A file cut short can end within a group of four. */
    count -= count % 4;
    characters[count] = '\0';
    return count;
}

static size_t apport_produce(struct source *source, uint8_t *buffer, size_t size)
{
    struct apport *self = (struct apport *)source;
    char characters[BATCH_CHARACTERS + 1];

    if (self->at == self->end) {
        bool more = (self->found || find_core(self)) && next_characters(self, characters);
        if (!more && !self->found)
            SOURCE_FAIL(source, INQUEST_ERROR_NOT_A_CORE,
                        "this is an Apport report with no core dump in it");
        /* Apport appends what it learns later, such as the package. */
        while (!more && read_field(self))
            ;
        if (!more)
            return 0;
        self->found = true;
        int decoded = b64_pton(characters, self->decoded, sizeof self->decoded);
        if (decoded < 0) {
            SOURCE_FAIL(source, INQUEST_ERROR_DAMAGED, "its CoreDump field is not base64");
            return 0;
        }
        self->at = self->decoded;
        self->end = self->decoded + decoded;
    }
    size = MIN(size, (size_t)(self->end - self->at));
    memcpy(buffer, self->at, size);
    self->at += size;
    return size;
}

static bool is_apport(struct source *text)
{
    static const char key[] = "ProblemType:";
    size_t size = MIN(source_fill(text, HEAD_SIZE), HEAD_SIZE);
    char head[HEAD_SIZE + 1];

    memcpy(head, text->at, size);
    head[size] = '\0';
    const char *found = strcasestr(head, key);
    /* At the start of a line, or after a byte-order mark. */
    return found && (found == head || found[-1] == '\n' || !isascii(found[-1]));
}

struct source *apport_wrap(struct source *inner)
{
    if (!is_apport(inner))
        return inner;
    struct apport *self = source_create(sizeof *self, inner, inner->failure);
    if (!self)
        return NULL;
    self->source.produce = apport_produce;
    return &self->source;
}

const char *apport_fields(const struct source *source)
{
    while (source && source->produce != apport_produce)
        source = source->inner;
    return source ? ((const struct apport *)source)->fields : NULL;
}

const char *apport_field(const char *fields, const char *key)
{
    size_t length = strlen(key);
    const char *value = NULL;

    for (; fields && *fields; fields += strlen(fields) + 1)
        if (strncmp(fields, key, length) == 0 && fields[length] == ':')
            value = fields + length + 1 + strspn(fields + length + 1, " ");
    return value;
}
