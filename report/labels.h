/* A report's labels: pairs such as environment=production, which its uploader's owner chooses. */
#pragma once

#include "report/json_value.h"

enum { MAX_LABELS = 32, MAX_LABEL_KEY = 64, MAX_LABEL_VALUE = 200 };

/* Adds "KEY=VALUE" to an object of labels, in place of any with that key. Returns NULL, or else
 * words such as "has no value". */
const char *labels_add(json_object *labels, const char *pair);
/* Likewise for several pairs, between which is any of the `separators`. `list` may be NULL. */
const char *labels_add_list(json_object *labels, const char *list, const char *separators);

/* For the hook's setting, which has to fit on one line. */
#define LABEL_SETTING_SEPARATORS " \t,"

/* The labels as "KEY=VALUE", with `separator` between them. Those that labels_add() would
 * refuse are left out. */
struct label_text {
    char text[MAX_LABELS * (MAX_LABEL_KEY + MAX_LABEL_VALUE + 3)];
};
void labels_format(json_object *labels, const char *separator, struct label_text *formatted);

/* What the label `release` says, or else `version`; NULL without either. */
const char *labels_release(json_object *report);
