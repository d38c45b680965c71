/* Where a function leaves its result. Call this within dwarf_try(). */
#pragma once

#include "lib/dwarf/types.h"

struct inquest_result function_result(struct debug_info *info, Dwarf_Die function);
