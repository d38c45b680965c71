/* Whose code is a frame in: a well-known library's, or the program's own? The module and the source
 * file decide. A name counts only where they cannot tell, as in a static program with no DWARF. */
#pragma once

#include <stdbool.h>

enum library {
    LIBRARY_NONE, /* the program's own, or a library that is not known */
    LIBRARY_SANITIZER,
    LIBRARY_JEMALLOC,
    LIBRARY_TCMALLOC,
    LIBRARY_GLOG,
    LIBRARY_ABSEIL,
    LIBRARY_GLIB,
    LIBRARY_QT,
    LIBRARY_BOOST,
    LIBRARY_OPENMP,
    LIBRARY_FORTRAN,
    LIBRARY_ZIG,
    LIBRARY_D,
    LIBRARY_GO,
    LIBRARY_RUST,
    LIBRARY_CXX, /* libstdc++, libc++, libc++abi and the unwinder */
    LIBRARY_C,   /* glibc, musl, the loader, the vDSO and the system's headers */
    LIBRARY_COUNT,
};

/* Any of the three may be NULL. `module` is a path, and `function` is demangled. */
enum library library_of_code(const char *module, const char *file, const char *function);

/* Is it a verdict's cause for which the program chose to end, having found something wrong? */
bool cause_is_deliberate(const char *cause);

/* Is this the whole name of the function, but for template arguments and a compiler's suffix such
 * as ".cold"? A `*` stands for any text, as in "__asan_report_*". Parameters are ignored after a
 * qualified name only, so "kill" is not the C++ function "kill(Enemy&)", which "kill(*" is. */
bool function_is(const char *function, const char *name);
/* The names end with NULL. `function` may be NULL. */
bool function_is_among(const char *function, const char *const *names);

/* A list of names or patterns, for the functions here. */
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* The patterns are fnmatch()'s, and end with NULL. */
bool text_matches_any(const char *text, const char *const *patterns);
