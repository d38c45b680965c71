/* What <elf.h> lacks in older C libraries. */
#pragma once

#include <elf.h>

#ifndef NT_ARM_SSVE
#define NT_ARM_SSVE 0x40b
#endif
