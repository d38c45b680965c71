#include "cmd/hook/config.h"

#include "cmd/common/arguments.h"
#include "cmd/index/index_folder.h"
#include "cmd/upload/options.h"
#include "lib/base/cleanup.h"
#include "lib/base/error.h"

#include <ctype.h>
#include <errno.h>
#include <ini.h>
#include <stdarg.h>
#include <string.h>

enum kind { KIND_URL, KIND_PATH, KIND_FLAG, KIND_VALUES, KIND_LABELS, KIND_NUMBER };
enum { MOST = 1000000 };

#define FIELD(name) #name, offsetof(struct config, name)

static const struct setting {
    const char *name;
    size_t offset;
    enum kind kind;
    unsigned default_value, least, most;
} settings[] = {
    {FIELD(url), KIND_URL},
    {FIELD(token_file), KIND_PATH},
    {FIELD(ca_file), KIND_PATH},
    {FIELD(client_cert), KIND_PATH},
    {FIELD(client_key), KIND_PATH},
    {FIELD(labels), KIND_LABELS},
    {FIELD(with_arguments), KIND_FLAG},
    {FIELD(values), KIND_VALUES},
    {FIELD(with_values), KIND_FLAG},
    {FIELD(send_cores), KIND_FLAG},
    {FIELD(spool_mib), KIND_NUMBER, 512, 1, MOST},
    {FIELD(reports_per_hour), KIND_NUMBER, 5, 1, MOST},
    {FIELD(count_seconds), KIND_NUMBER, 60, 1, 3600},
    {FIELD(reports_mib), KIND_NUMBER, 256, 1, MOST},
    {FIELD(cores_mib), KIND_NUMBER, 0, 0, MOST},
    {FIELD(index_mib), KIND_NUMBER, DEFAULT_INDEX_MIB, 0, MAX_INDEX_MIB},
    {FIELD(search), KIND_PATH},
    {FIELD(runtime_folder), KIND_PATH},
    {FIELD(rules), KIND_PATH},
    {FIELD(analyses), KIND_NUMBER, 4, 1, MAX_ANALYSES},
    {FIELD(analysis_seconds), KIND_NUMBER, 300, 1, 86400},
    {FIELD(analysis_mib), KIND_NUMBER, 4096, 1, MOST},
};

struct config_parser {
    struct config *config;
    const char *path;
    FILE *file;
    int line, wrong_line, set_at[LENGTH(settings)];
    struct inquest_error *error;
};

__attribute__((format(printf, 2, 3))) static bool refuse_line(struct config_parser *parser,
                                                              const char *format, ...)
{
    char why[sizeof parser->error->message];
    va_list arguments;

    if (parser->wrong_line && parser->wrong_line <= parser->line)
        return false;
    parser->wrong_line = parser->line;
    va_start(arguments, format);
    vsnprintf(why, sizeof why, format, arguments);
    va_end(arguments);
    return error_set(parser->error, INQUEST_ERROR_DAMAGED, "%s, line %d: %s", parser->path,
                     parser->line, why);
}

/* libinih would split a long line, and join an indented one to the line before. */
static char *read_line(char *line, int size, void *context)
{
    struct config_parser *parser = context;
    AUTO_FREE char *whole = NULL;
    size_t capacity = 0;
    ssize_t length = getline(&whole, &capacity, parser->file);

    if (length < 0)
        return NULL;
    parser->line++;
    const char *text = whole + strspn(whole, " \t");
    size_t used = strcspn(text, "\r\n");
    *line = '\0';
    if (strlen(whole) != (size_t)length)
        refuse_line(parser, "it has zero bytes, as UTF-16 does; save the file as UTF-8");
    else if (text[used + strspn(text + used, "\r\n")])
        refuse_line(parser, "it has a carriage return inside; end lines with LF or CRLF");
    else if (used < (size_t)size && used < CONFIG_LINE_SIZE)
        *stpncpy(line, text, used) = '\0';
    else if (!strchr("#;", *text))
        refuse_line(parser, "it is longer than %d bytes", CONFIG_LINE_SIZE - 1);
    return line;
}

/* Copies the value without its quotes or a comment after it. False if the quotes do not pair. */
static bool unquote_value(const char *value, config_text bare)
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
    return !upload_url_problem(text);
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

static bool set_values_scope(enum values_scope *scope, const char *value)
{
    bool is_on;

    if (strcasecmp(value, "all") == 0)
        *scope = VALUES_ALL_THREADS;
    else if (set_flag(&is_on, value))
        *scope = is_on ? VALUES_FIRST_THREAD : VALUES_NONE;
    else
        return false;
    return true;
}

static const char *find_label_problem(const char *list)
{
    AUTO_JSON json_object *labels = json_object_new_object();

    return labels_add_list(labels, list, LABEL_SETTING_SEPARATORS);
}

static bool apply_setting(struct config_parser *parser, const struct setting *setting,
                          const char *value)
{
    void *field = (char *)parser->config + setting->offset;

    if (setting->kind == KIND_FLAG)
        return set_flag(field, value) ||
               refuse_line(parser, "%s is yes or no, not '%s'", setting->name, value);
    if (setting->kind == KIND_VALUES)
        return set_values_scope(field, value) ||
               refuse_line(parser, "%s is yes, no or all, not '%s'", setting->name, value);
    if (setting->kind == KIND_NUMBER)
        return read_number(value, setting->least, setting->most, field) ||
               refuse_line(parser, "%s is a whole number from %u to %u, not '%s'", setting->name,
                           setting->least, setting->most, value);
    if (setting->kind == KIND_LABELS && find_label_problem(value))
        return refuse_line(parser, "one of the labels %s", find_label_problem(value));
    /* A URL can hold a key, so it is not repeated in the log. */
    if (*value && setting->kind == KIND_URL && !is_url(value))
        return refuse_line(parser,
                           "url must be http:// or https:// and a host, in ASCII with no spaces");
    if (*value && setting->kind == KIND_PATH && *value != '/')
        return refuse_line(parser, "%s is an absolute path, not '%s'", setting->name, value);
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
    struct config_parser *parser = context;
    config_text bare;
    size_t i = 0;

    while (i < LENGTH(settings) && !is_spelling_of(key, settings[i].name))
        i++;
    if (*section)
        return refuse_line(parser, "the file has no sections; remove [%s] above", section);
    if (i == LENGTH(settings))
        return refuse_line(parser, "there is no setting '%s'; 'man inquest.conf' lists them", key);
    if (parser->set_at[i])
        return refuse_line(parser, "%s is set on line %d already", settings[i].name,
                           parser->set_at[i]);
    parser->set_at[i] = parser->line;
    return unquote_value(value, bare) ? apply_setting(parser, &settings[i], bare)
                                      : refuse_line(parser, "the quotes do not enclose the value");
}

bool config_read(struct config *config, const char *path, struct inquest_error *error)
{
    struct config_parser parser = {config, path ? path : DEFAULT_CONFIG_PATH, .error = error};
    AUTO_FILE FILE *file = parser.file = fopen(parser.path, "re");

    *config = (struct config){0};
    for (const struct setting *setting = settings; setting < settings + LENGTH(settings); setting++)
        if (setting->kind == KIND_NUMBER)
            memcpy((char *)config + setting->offset, &setting->default_value, sizeof(unsigned));
    /* The system's settings are not for an ordinary user, who may watch a journal too. */
    if (!file && !path && (errno == ENOENT || (errno == EACCES && geteuid() != 0)))
        return true;
    parser.line = file ? ini_parse_stream(read_line, &parser, on_pair, &parser) : -1;
    if (parser.line < 0 || ferror(file))
        return error_set(error, INQUEST_ERROR_SYSTEM, "cannot read %s: %m", parser.path);
    if (parser.line)
        refuse_line(&parser, "it is neither 'key = value' nor a comment");
    return !parser.wrong_line;
}

void config_write(const struct config *config, FILE *out)
{
    static const char *const scopes[] = {
        [VALUES_NONE] = "no", [VALUES_FIRST_THREAD] = "yes", [VALUES_ALL_THREADS] = "all"};

    for (const struct setting *setting = settings; setting < settings + LENGTH(settings);
         setting++) {
        const void *field = (const char *)config + setting->offset;
        if (setting->kind == KIND_NUMBER)
            fprintf(out, "%s = %u\n", setting->name, *(const unsigned *)field);
        else if (setting->kind == KIND_FLAG)
            fprintf(out, "%s = %s\n", setting->name, *(const bool *)field ? "yes" : "no");
        else if (setting->kind == KIND_VALUES)
            fprintf(out, "%s = %s\n", setting->name, scopes[*(const enum values_scope *)field]);
        else
            fprintf(out, "%s = \"%s\"\n", setting->name, (const char *)field);
    }
}
