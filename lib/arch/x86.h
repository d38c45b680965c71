/* What x86-64 and i386 have in common. */
#pragma once

#include "lib/arch/signal_numbers.h"
#include "notes/notes.h"

/* The trap number is that of the thread's latest trap, however old. It counts only with the resume
 * flag, which only a fault sets. */
static inline struct signal_note x86_trap(uint64_t flags, uint64_t trap, uint64_t cr2, uint64_t pc)
{
    enum { RESUME_FLAG = 0x10000 };
    enum { DIVIDE = 0, INVALID_OPCODE = 6, PROTECTION = 13, PAGE_FAULT = 14, X87 = 16, SIMD = 19 };
    enum { INTEGER_DIVISION = 1, ILLEGAL_OPERAND = 2 };

    switch (flags & RESUME_FLAG ? trap : UINT64_MAX) {
    case DIVIDE:
        return (struct signal_note){LINUX_SIGFPE, INTEGER_DIVISION, pc};
    case INVALID_OPCODE:
        return (struct signal_note){LINUX_SIGILL, ILLEGAL_OPERAND, pc};
    case PROTECTION:
        return (struct signal_note){LINUX_SIGSEGV, LINUX_SI_KERNEL};
    case PAGE_FAULT:
        return (struct signal_note){LINUX_SIGSEGV, SOME_FAULT, cr2};
    case X87:
    case SIMD:
        return (struct signal_note){LINUX_SIGFPE, SOME_FAULT, pc};
    default:
        return (struct signal_note){0};
    }
}
