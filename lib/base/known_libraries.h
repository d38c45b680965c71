/* What is known about other people's code. Each list ends with NULL, or is NULL. */
#pragma once

#include "lib/base/known_code.h"

struct known_library {
    const char *const *modules; /* fnmatch() patterns, for the last part of a path */
    const char *const *files;   /* fnmatch() patterns, for the whole path of a source file */
    /* For function_is(). Reserved names are the library's wherever its source was put. Common ones
     * count only in code with no source file, since a program may use them too. */
    const char *const *reserved_names, *const *common_names;
    bool names_lack_parameters; /* so one that has them is C++ that only looks alike */
};

/* The first that fits decides. */
extern const struct known_library known_libraries[LIBRARY_COUNT];

/* The rest are names for function_is(). */

/* The C library's, by which a program ends itself. */
extern const char *const signal_senders[];
/* Those that run a handler of the program's while they end it. */
extern const char *const handler_callers[];
/* Event loops. What goes wrong within one has nothing to do with the function that started it. */
extern const char *const event_loops[];
/* Well-known programs' own reporters, for builds in which the calls to them cannot be read. */
extern const char *const fatal_reporters[];
