/* From a term to an expression in one function: a variable that holds it, or else the place that it
 * was loaded from, which is found from that place's address in the same way. */
#pragma once

#include "lib/fault/names/expression.h"
#include "lib/fault/names/view.h"

struct spelling {
    const struct naming_context *context;
    const struct level *level; /* whose variables may be used */
    size_t moment;             /* at which the expression is evaluated */
    unsigned budget;
};

enum { SPELLING_BUDGET = 600 };

/* The variable, or the part of it, that a holder is. */
bool spell_holder(const struct spelling *spelling, const struct holder *holder, struct held value,
                  int wants, struct expression *out);

/* An expression with exactly the term's value, but for its width. */
bool spell_value(struct spelling *spelling, const struct term *term, int wants,
                 struct expression *out);
/* The bytes at an address. */
bool spell_place(struct spelling *spelling, const struct term *address, unsigned size, int wants,
                 struct expression *out);

bool spell_load(struct spelling *spelling, const struct term *load, int wants,
                struct expression *out);

/* The call that made a TERM_RESULT, as "name()". Sets whether a library's function was called. */
bool spell_call(struct spelling *spelling, const struct term *result, int wants, bool *is_library,
                struct expression *out);

/* A variable with a fixed address, or one that each thread has. */
bool spell_global(const struct spelling *spelling, const struct term *address,
                  struct displacement displacement, struct expression *out);

/* Any part may be missing. The name is, for a call through a pointer. */
struct called_function {
    const char *name; /* without its namespace or class */
    bool is_library;
    struct debug_info *info;
    Dwarf_Die die;
};

/* Where the call at a moment went. `target` is the call's. */
struct called_function called_function(const struct naming_context *context, size_t moment,
                                       const struct term *target);

struct expression expression_in(const struct view *view, struct type type);

/* Is the load from a slot of the loader's, whose contents never change? */
bool is_address_slot(const struct naming_context *context, const struct term *load);
/* A value that is sure, or that is in such a slot. */
bool fixed_value(const struct naming_context *context, const struct term *term, uint64_t *value);

bool is_identifier(const char *text, size_t length);
