/* The symbols of gfortran and flang, for which libiberty has no demangler. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Writes "module::procedure" and any compiler's suffix. A procedure within another is written bare,
 * and the main program as MAIN__, since gfortran's symbols say no more. False for other symbols. */
bool fortran_demangle(const char *symbol, char *text, size_t size);
