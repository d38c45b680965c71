#pragma once

#include <stdbool.h>

/* Writes the index of a debug file into an empty file that is open for reading and writing. It
 * reads nothing else. False if the debug file is not worth it, is damaged or has split DWARF, or if
 * room or memory runs out. */
bool debug_index_make(int debug_file, int out);
