/* pytest keeps the running test's name in its environment, as "test_x.py::test_y (call)". */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define PYTEST_VARIABLE "PYTEST_CURRENT_TEST"

/* How much of that variable's value is the name. */
size_t pytest_name_length(const char *value);
/* Were the test's fixtures being set up? What those start may go on to serve later tests. */
bool pytest_is_setup(const char *value);
