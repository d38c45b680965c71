#pragma once

/* DWARF numbers them from 16 in the order f0, f2, f4, f6, f1, f3, f5, f7, f8, f10, and so on. */
static inline unsigned s390x_float_register(unsigned number)
{
    return 16 + (number & 8) + (number & 1) * 4 + (number & 6) / 2;
}
