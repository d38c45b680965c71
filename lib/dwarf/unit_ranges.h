/* Which units hold which addresses. */
#pragma once

#include "lib/dwarf/debug_info.h"

/* Fills `listed` from .debug_aranges. */
void debug_info_index_listed_units(struct debug_info *info);
/* Fills `unlisted` from the units themselves, unless that has been done. */
void debug_info_index_unlisted_units(struct debug_info *info);
