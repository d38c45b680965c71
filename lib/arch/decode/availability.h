/* Debian has no Zydis for big-endian hosts, and Zydis 4 misreads numbers there. Such a build
 * refuses x86 cores, since it would give them other stacks than every other host does. */
#pragma once

#include "lib/arch/arch.h"
#include "lib/inquest.h"

bool decoder_is_available(const struct arch *arch, struct inquest_error *error);
