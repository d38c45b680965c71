/* The text of `fprintf(stderr, "bad page %d\n", page); abort();`, written out in one function. */
#pragma once

#include "lib/triage/calls/call_arguments.h"

struct printed_text {
    const char *text; /* NULL if there is none */
    struct call_arguments arguments;
    unsigned first_value; /* the argument after the format */
};

/* `caller` is the index of the frame that called abort(). Its code must run straight from the
 * print to that call. */
struct printed_text text_printed_before_abort(const struct triage *triage, size_t caller);
