/* What the calls to a function show of it. The frames are the crashed thread's. */
#pragma once

#include "lib/triage/triage.h"

/* Does the frame's call pass a literal text? */
bool passes_literal(const struct triage *triage, const struct inquest_named_frame *frame);
/* Does it pass the name of the frame's own source file and a line, as a check's macro does? */
bool passes_own_location(const struct triage *triage, const struct inquest_named_frame *frame);

/* Is the function at `entry`, which `caller` reached by calling `target`, called from another
 * place in the source too? False may only mean that none is near. */
bool has_other_caller(const struct triage *triage, const struct inquest_named_frame *caller,
                      uint64_t entry, uint64_t target);
