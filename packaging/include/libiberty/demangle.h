/* Found only where the system has no header of this name: RPM systems keep it one folder up. */
#pragma once

#include <demangle.h>
