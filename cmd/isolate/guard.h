/* Keeps a damaged binary or debug file from costing the report. libdw and the demangler can crash
 * or hang on one.
 *
 * Just before the first such file is opened, the process forks. The child carries on, and says in
 * shared memory which file it is parsing. If it dies at that, the parent forks another from the
 * same point, with the file ruled out; otherwise the parent exits as the child did. A piped core
 * has been read by then, so it serves every attempt. Nothing may be written out before the analysis
 * is over.
 *
 * A crash or hang while variables are read rules out only that module's variables. */
#pragma once

#include <stdbool.h>

struct guard *guard_create(void);
void guard_destroy(struct guard *guard);

/* False for a file that has been ruled out. The first call forks, and returns in the child. */
bool guard_allows(struct guard *guard, const char *path);

/* Names the file to rule out if the process now crashes or hangs; NULL if none is being parsed. */
void guard_blame(struct guard *guard, const char *path);

/* Says whose variables are about to be read; NULL once they have been. False if they are ruled out.
 */
bool guard_allows_values(struct guard *guard, const char *module);
