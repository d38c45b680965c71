/* Errors end an operation; warnings go into the report. Both carry a message for people. */
#pragma once

#include "lib/base/arena.h"
#include "lib/base/array.h"
#include "lib/base/cleanup.h"
#include "lib/inquest.h"

/* These return false, for `return error_set(...)`. */
bool error_set(struct inquest_error *error, enum inquest_error_kind kind, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
bool error_no_memory(struct inquest_error *error);

struct warnings {
    struct arena arena;
    ARRAY(struct inquest_warning) list;
    ARRAY(const struct inquest_module *) modules; /* what each is about, or NULL */
    const struct inquest_module *subject;
};

/* Until the end of the scope, warnings that are added are about this module. */
#define WARN_ABOUT(warnings, module)                                                        \
    CLEANUP(warnings_restore_subject)                                                       \
    __attribute__((unused)) struct warnings_subject outer_subject_ = {warnings,             \
                                                                      (warnings)->subject}; \
    (warnings)->subject = (module)

struct warnings_subject {
    struct warnings *warnings;
    const struct inquest_module *module;
};

static inline void warnings_restore_subject(const struct warnings_subject *outer)
{
    outer->warnings->subject = outer->module;
}

/* Repeats are dropped. `code` is a literal. */
void warnings_add(struct warnings *warnings, const char *code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void warnings_deinit(struct warnings *warnings);
