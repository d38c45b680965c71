#pragma once

#include "lib/arch/instruction.h"

/* Register 31 is the stack pointer in some fields, and the zero register in the rest. */
static inline unsigned or_xzr(unsigned number)
{
    return number == 31 ? REGISTER_NONE : number;
}
