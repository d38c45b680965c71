#include "lib/triage/calls/call_format.h"

#include <stdio.h>
#include <sys/param.h>

enum { MAX_WIDTH = 200 };

struct formatter {
    const struct triage *triage;
    const struct call_arguments *arguments;
    unsigned next; /* argument */
    const char *at;
    bool is_lost; /* a value of the current conversion */
};

static uint64_t take_argument(struct formatter *self)
{
    uint64_t value = 0;

    self->is_lost |= !call_argument(self->arguments, self->next++, &value);
    return value;
}

/* A width or a precision. */
static int take_count(struct formatter *self)
{
    char *end = (char *)self->at + 1;
    long count = *self->at == '*' ? (int32_t)take_argument(self) : strtol(self->at, &end, 10);

    self->at = end;
    return (int)MAX(MIN(count, MAX_MESSAGE_SIZE), -MAX_WIDTH);
}

/* In bytes, of the integer that a length modifier stands for. */
static uint64_t take_size(struct formatter *self)
{
    const char *modifier = self->at;
    size_t length = strspn(modifier, "hlLqjzt");

    self->at += length;
    if (!length)
        return 4;
    if (*modifier == 'h')
        return length == 1 ? 2 : 1;
    return length == 1 && strchr("lzt", *modifier) ? self->triage->word_size : 8;
}

static void print_string(struct formatter *self, FILE *out, int width, int precision,
                         uint64_t address)
{
    char text[MAX_MESSAGE_SIZE + 1] = {0};
    size_t wanted = precision < 0 ? MAX_MESSAGE_SIZE : (size_t)precision;

    if (precision < 0)
        self->is_lost |= !memory_string(self->triage->modules, address, text, wanted);
    else
        self->is_lost |= !memory_read(self->triage->modules, address, text, wanted) && wanted;
    if (!self->is_lost)
        fprintf(out, "%*s", width, text);
}

/* False for a conversion after which it is not known where the other arguments are: each
 * architecture has its own way to pass floating-point numbers, and integers wider than a word. */
static bool print_conversion(struct formatter *self, FILE *out)
{
    const char *flags = self->at;
    int flag_count = (int)strspn(flags, "-+ #0");

    self->at += flag_count;
    int width = take_count(self), precision = -1;
    if (*self->at == '.') {
        self->at++;
        precision = take_count(self);
    }
    const char *modifier = self->at;
    uint64_t size = take_size(self);
    char kind = *self->at, specification[16];
    if (!kind || !strchr("diuxXocsp", kind) || size > self->triage->word_size || flag_count > 5)
        return false;
    uint64_t value = take_argument(self);
    self->is_lost |= strchr("cs", kind) && modifier != self->at; /* wide characters */
    self->at++;
    width = memchr(flags, '-', (size_t)flag_count) ? -MIN(abs(width), MAX_WIDTH)
                                                   : MIN(width, MAX_WIDTH);
    if (self->is_lost)
        return true;
    if (kind == 's') {
        print_string(self, out, width, precision, value);
    } else if (kind == 'c') {
        fprintf(out, "%*c", width, (char)value);
    } else if (kind == 'p') {
        fprintf(out, "%#*llx", width, (unsigned long long)value);
    } else {
        value = strchr("di", kind) ? (uint64_t)sign_extend(value, 8 * (unsigned)size)
                                   : value & UINT64_MAX >> (64 - 8 * size);
        snprintf(specification, sizeof specification, "%%%.*s*.*ll%c", flag_count, flags, kind);
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
        fprintf(out, specification, width, precision, (unsigned long long)value);
#pragma GCC diagnostic pop
    }
    return true;
}

const char *call_format(const struct call_arguments *arguments, unsigned format, bool *has_gaps)
{
    const struct triage *triage = arguments->triage;
    struct formatter self = {triage, arguments, format};
    uint64_t address = take_argument(&self);
    char text[MAX_MESSAGE_SIZE] = {0};

    self.at = self.is_lost ? NULL : triage_text(triage, address, MAX_MESSAGE_SIZE);
    FILE *out = self.at ? fmemopen(text, sizeof text - 1, "w") : NULL;
    if (!out)
        return NULL;
    while (*self.at) {
        const char *start = self.at++;
        self.is_lost = false;
        if (*start != '%' || *self.at == '%') {
            self.at += *start == '%';
            fputc(*start, out);
            continue;
        }
        if (!print_conversion(&self, out)) {
            self.is_lost = true;
            self.at = start + strlen(start);
        }
        if (self.is_lost)
            fwrite(start, 1, (size_t)(self.at - start), out);
        *has_gaps |= self.is_lost;
    }
    fclose(out);
    return *text ? arena_string(triage->arena, text) : NULL;
}
