/* What a search finds a report by, with a line for each item. */
#pragma once

#include "report/json_value.h"

struct keywords {
    char verdict[2048]; /* a group has that of its first report */
    char context[2048], stack[16384];
};

/* They start as empty texts. */
void keywords_collect(struct keywords *keywords, json_object *report);
