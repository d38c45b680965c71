/* What the debug information says at one instruction: which functions are running, inlined or not,
 * and where their variables are. Call all of this folder within dwarf_try(). */
#pragma once

#include "lib/dwarf/variables.h"
#include "lib/fault/inquiry.h"

/* A variable, or one piece of it. */
struct holder {
    const struct variable *variable;
    struct type type; /* of the whole */
    struct location_piece piece;
    bool is_listed;
};

/* A function or an inlined call. */
struct level {
    Dwarf_Die die; /* zeroed without DWARF */
    const struct inquest_location *location;
    bool is_library; /* its variables mean nothing to the program's author */
    bool is_read;    /* the rest has been */
    const struct variable *variables;
    size_t variable_count;
    const struct holder *holders;
    size_t holder_count;
};

struct view {
    struct module *module;
    struct image *image;
    struct unit *unit; /* NULL without DWARF */
    uint64_t address;  /* as linked */
    size_t count;
    struct level *levels; /* innermost first */
};

/* One frame's history, as it is being named. */
struct naming_context {
    struct inquiry *inquiry;
    struct history *history;
    size_t frame;
};

/* Never NULL, but it may have no levels. */
struct view *view_at_moment(const struct naming_context *context, size_t moment);
/* As a debugger sees the frame: during its call, rather than before. */
struct view *view_now(const struct naming_context *context);

/* The level of the same function or inlined call as `like`, with its variables read; or NULL. */
struct level *view_level(const struct naming_context *context, struct view *view,
                         const struct level *like);

/* A value, as a term has it. `exact` is that very term, if there is one. */
struct held {
    bool is_known;
    const struct term *base, *exact;
    int64_t offset;
};

struct held holder_address(const struct naming_context *context, const struct view *view,
                           const struct holder *holder, size_t moment);
struct held holder_value(const struct naming_context *context, const struct view *view,
                         const struct holder *holder, size_t moment);

/* Does the variable, by its name in the frame as it now is, hold the value? */
bool holder_holds_now(const struct naming_context *context, const struct level *level,
                      const struct holder *holder, struct held value);

/* Is it, likewise, at the address? */
bool holder_is_at_now(const struct naming_context *context, const struct level *level,
                      const struct holder *holder, struct held address);

/* As a history request's. The request's context is a naming context. */
bool view_may_share_object(struct history *history, const struct term *low,
                           const struct term *high);

/* Is this a function, or a variable, of a language's own library? */
bool is_library_name(const char *name);
