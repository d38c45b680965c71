#include "report/labels.h"

#include <ctype.h>
#include <string.h>

static const char *find_problem(const char *key, const char *value)
{
    if (!*key || strlen(key) > MAX_LABEL_KEY)
        return "needs a key of 1 to 64 characters";
    for (const char *at = key; *at; at++)
        if (!isascii(*at) || !(isalnum((unsigned char)*at) || strchr("_.-/", *at)))
            return "has a key with more than letters, digits and _.-/";
    if (!value || !*value)
        return "has no value: write KEY=VALUE";
    for (const unsigned char *at = (const unsigned char *)value; *at; at++)
        if (*at < ' ' || *at == 0x7f)
            return "has a control character";
    return strlen(value) > MAX_LABEL_VALUE ? "has a value of more than 200 bytes" : NULL;
}

const char *labels_add(json_object *labels, const char *pair)
{
    AUTO_FREE char *copy = strdup(pair);
    char *value = copy;
    const char *key = strsep(&value, "=");
    const char *problem = key && labels ? find_problem(key, value) : "finds no memory";

    if (problem)
        return problem;
    if (!json_get(labels, key) && json_object_object_length(labels) >= MAX_LABELS)
        return "is one more than the 32 that a report can have";
    json_object_object_add(labels, key, json_text(value));
    return NULL;
}

const char *labels_add_list(json_object *labels, const char *list, const char *separators)
{
    AUTO_FREE char *copy = strdup(list ?: "");
    const char *problem = copy ? NULL : "finds no memory";

    for (char *rest = copy, *pair; !problem && (pair = strsep(&rest, separators));)
        if (*pair)
            problem = labels_add(labels, pair);
    return problem;
}

void labels_format(json_object *labels, const char *separator, struct label_text *formatted)
{
    size_t count = 0, used = 0;

    *formatted->text = '\0';
    if (!json_object_is_type(labels, json_type_object))
        return;
    json_object_object_foreach (labels, key, member) {
        const char *value =
            json_object_is_type(member, json_type_string) ? json_object_get_string(member) : NULL;
        if (count < MAX_LABELS && !find_problem(key, value))
            used += (size_t)snprintf(formatted->text + used, sizeof formatted->text - used,
                                     "%.2s%s=%s", count++ ? separator : "", key, value);
    }
}

const char *labels_release(json_object *report)
{
    json_object *labels = json_get(report, "labels");
    const char *release = json_get_text(labels, "release") ?: json_get_text(labels, "version");

    return release && *release ? release : NULL;
}
