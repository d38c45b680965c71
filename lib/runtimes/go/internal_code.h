/* Tells a Go program's own code from the runtime's and the standard library's. */
#pragma once

#include "lib/frames/symbolize.h"

/* `depth` is 0 for the place's innermost location. False for code that is not in a Go module. */
bool go_location_is_internal(const struct code_place *place,
                             const struct inquest_location *location, size_t depth);
