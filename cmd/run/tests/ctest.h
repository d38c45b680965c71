/* ctest tells a test nothing of its name, and two tests can have the same command. But its own
 * memory says which test each child is. */
#pragma once

#include "cmd/run/tests/process_tree.h"

/* For a child that has only just started its program. The caller frees the name; NULL if unsure. */
char *ctest_test_of(struct tree_node *ctest, pid_t child);
