/* The errors for which HotSpot ends the process: a failed check, or a lack of memory. */
#pragma once

#include "lib/runtimes/java/hotspot.h"

/* As the `explain` of a struct runtime. */
bool explain_vm_error(struct runtime *runtime, struct triage *triage);
