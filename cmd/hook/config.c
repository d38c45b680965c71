#include "cmd/hook/config.h"

#include "cmd/common/arguments.h"
#include "lib/base/cleanup.h"
#include "lib/base/error.h"

#include <ctype.h>
#include <errno.h>
#include <ini.h>
#include <stdarg.h>
#include <string.h>

enum kind { KIND_URL, KIND_PATH, KIND_FLAG, KIND_NUMBER };
enum { MOST = 1000000 };

#define FIELD(name) #name, offsetof(struct config, name)

static const struct setting {
    const char *name;
    size_t offset;
    enum kind kind;
    unsigned fallback, least, most;
} settings[] = {
    {FIELD(url), KIND_URL},
    {FIELD(token_file), KIND_PATH},
    {FIELD(ca_file), KIND_PATH},
    {FIELD(client_cert), KIND_PATH},
    {FIELD(client_key), KIND_PATH},
    {FIELD(with_arguments), KIND_FLAG},
    {FIELD(spool_mib), KIND_NUMBER, 512, 1, MOST},
    {FIELD(reports_per_hour), KIND_NUMBER, 5, 1, MOST},
    {FIELD(count_seconds), KIND_NUMBER, 60, 1, 3600},
    {FIELD(reports_mib), KIND_NUMBER, 256, 1, MOST},
    {FIELD(cores_mib), KIND_NUMBER, 0, 0, MOST},
    {FIELD(search), KIND_PATH},
    {FIELD(analysis_seconds), KIND_NUMBER, 300, 1, 86400},
    {FIELD(analysis_mib), KIND_NUMBER, 4096, 1, MOST},
};

struct reading {
    struct config *config;
    const char *path;
    FILE *file;
    int line, wrong_line, set_at[LENGTH(settings)];
    struct inquest_error *error;
};

__attribute__((format(printf, 2, 3))) static bool refuse(struct reading *reading,
                                                         const char *format, ...)
{
    char why[sizeof reading->error->message];
    va_list arguments;

    if (reading->wrong_line && reading->wrong_line <= reading->line)
        return false;
    reading->wrong_line = reading->line;
    va_start(arguments, format);
    vsnprintf(why, sizeof why, format, arguments);
    va_end(arguments);
    return error_set(reading->error, INQUEST_ERROR_DAMAGED, "%s, line %d: %s", reading->path,
                     reading->line, why);
}

/* libinih would split a long line, and join an indented one to the line before. */
static char *read_line(char *line, int size, void *context)
{
    struct reading *reading = context;
    AUTO_FREE char *whole = NULL;
    size_t capacity = 0;
    ssize_t length = getline(&whole, &capacity, reading->file);

    if (length < 0)
        return NULL;
    reading->line++;
    const char *text = whole + strspn(whole, " \t");
    size_t used = strcspn(text, "\r\n");
    *line = '\0';
    if (strlen(whole) != (size_t)length)
        refuse(reading, "it has zero bytes, as UTF-16 does; save the file as UTF-8");
    else if (text[used + strspn(text + used, "\r\n")])
        refuse(reading, "it has a carriage return inside; end lines with LF or CRLF");
    else if (used < (size_t)size && used < CONFIG_LINE_SIZE)
        *stpncpy(line, text, used) = '\0';
    else if (!strchr("#;", *text))
        refuse(reading, "it is longer than %d bytes", CONFIG_LINE_SIZE - 1);
    return line;
}

/* Without its quotes, and without a comment after it. False if the quotes do not pair. */
static bool bare_value(const char *value, config_text bare)
{
    const char *end = value;

    if (*value == '"' || *value == '\'') {
        if (!(end = strchr(value + 1, *value)) || !strchr("#;", end[1 + strspn(end + 1, " \t")]))
            return false;
        value++;
    } else {
        while (*end && !(*end == '#' && (end == value || isblank((unsigned char)end[-1]))))
            end++;
        while (end > value && isblank((unsigned char)end[-1]))
            end--;
    }
    snprintf(bare, CONFIG_LINE_SIZE, "%.*s", (int)(end - value), value);
    return true;
}

static bool is_url(const char *text)
{
    for (const char *at = text; *at; at++)
        if (!isgraph((unsigned char)*at) || *at == '"')
            return false;
    return (strncasecmp(text, "http://", 7) == 0 || strncasecmp(text, "https://", 8) == 0) &&
           strcspn(strstr(text, "//") + 2, ":/?#");
}

static bool set_flag(bool *flag, const char *value)
{
    static const char *const words[] = {"no", "yes", "false", "true", "off", "on", "0", "1"};

    for (size_t i = 0; i < LENGTH(words); i++)
        if (strcasecmp(value, words[i]) == 0) {
            *flag = i % 2;
            return true;
        }
    return false;
}

static bool set(struct reading *reading, const struct setting *setting, const char *value)
{
    void *field = (char *)reading->config + setting->offset;

    if (setting->kind == KIND_FLAG)
        return set_flag(field, value) ||
               refuse(reading, "%s is yes or no, not '%s'", setting->name, value);
    if (setting->kind == KIND_NUMBER)
        return read_number(value, setting->least, setting->most, field) ||
               refuse(reading, "%s is a whole number from %u to %u, not '%s'", setting->name,
                      setting->least, setting->most, value);
    /* A URL can hold a key, so it is not repeated in the log. */
    if (*value && setting->kind == KIND_URL && !is_url(value))
        return refuse(reading,
                      "url must be http:// or https:// and a host, in ASCII with no spaces");
    if (*value && setting->kind == KIND_PATH && *value != '/')
        return refuse(reading, "%s is an absolute path, not '%s'", setting->name, value);
    snprintf(field, CONFIG_LINE_SIZE, "%s", value);
    return true;
}

static bool is_spelling_of(const char *key, const char *name)
{
    for (; *name; key++, name++)
        if ((*key == '-' ? '_' : tolower((unsigned char)*key)) != *name)
            return false;
    return !*key;
}

static int on_pair(void *context, const char *section, const char *key, const char *value)
{
    struct reading *reading = context;
    config_text bare;
    size_t i = 0;

    while (i < LENGTH(settings) && !is_spelling_of(key, settings[i].name))
        i++;
    if (*section)
        return refuse(reading, "the file has no sections; remove [%s] above", section);
    if (i == LENGTH(settings))
        return refuse(reading, "there is no setting '%s'; 'man inquest.conf' lists them", key);
    if (reading->set_at[i])
        return refuse(reading, "%s is set on line %d already", settings[i].name,
                      reading->set_at[i]);
    reading->set_at[i] = reading->line;
    return bare_value(value, bare) ? set(reading, &settings[i], bare)
                                   : refuse(reading, "the quotes do not enclose the value");
}

bool config_read(struct config *config, const char *path, struct inquest_error *error)
{
    struct reading reading = {config, path ? path : DEFAULT_CONFIG_PATH, .error = error};
    AUTO_FILE FILE *file = reading.file = fopen(reading.path, "re");

    *config = (struct config){0};
    for (const struct setting *setting = settings; setting < settings + LENGTH(settings); setting++)
        if (setting->kind == KIND_NUMBER)
            memcpy((char *)config + setting->offset, &setting->fallback, sizeof(unsigned));
    /* The system's settings are not for an ordinary user, who may watch a journal too. */
    if (!file && !path && (errno == ENOENT || (errno == EACCES && geteuid() != 0)))
        return true;
    reading.line = file ? ini_parse_stream(read_line, &reading, on_pair, &reading) : -1;
    if (reading.line < 0 || ferror(file))
        return error_set(error, INQUEST_ERROR_SYSTEM, "cannot read %s: %m", reading.path);
    if (reading.line)
        refuse(&reading, "it is neither 'key = value' nor a comment");
    return !reading.wrong_line;
}

void config_write(const struct config *config, FILE *out)
{
    for (const struct setting *setting = settings; setting < settings + LENGTH(settings);
         setting++) {
        const void *field = (const char *)config + setting->offset;
        if (setting->kind == KIND_NUMBER)
            fprintf(out, "%s = %u\n", setting->name, *(const unsigned *)field);
        else if (setting->kind == KIND_FLAG)
            fprintf(out, "%s = %s\n", setting->name, *(const bool *)field ? "yes" : "no");
        else
            fprintf(out, "%s = \"%s\"\n", setting->name, (const char *)field);
    }
}
