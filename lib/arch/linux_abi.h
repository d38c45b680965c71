#pragma once
#include "lib/arch/arch.h"
struct syscall_abi {
    uint8_t number;              /* the register */
    uint8_t arguments[3];        /* registers */
    uint8_t first_argument_slot; /* in PRSTATUS, where it survives while the call is under way */
    struct trampoline instruction;
    uint16_t exit, execve;
};
const struct syscall_abi *syscall_abi_of(const struct arch *arch);
struct signal_note handled_signal(const struct arch *arch, const struct signal_layout *layout,
                                  struct bytes frame);
