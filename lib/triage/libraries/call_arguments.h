/* The integer and pointer arguments of a call that is still on the stack, from machine code alone:
 * what the caller set just before the call, and the copies that the function itself has kept. */
#pragma once

#include "lib/triage/triage.h"

struct call_arguments {
    /* Of those passed in registers. Bit 0 of each mask is for the first argument. */
    uint64_t values[LENGTH((struct arch){0}.argument_registers)];
    unsigned known;
    unsigned constants; /* the known ones that the caller loaded for this very call */
    bool is_variadic;   /* the function stored even the last register, as va_start() makes it do */
    bool is_clone;      /* the compiler made the function, and may have dropped arguments */
    uint64_t on_stack;  /* where the others are; 0 if unknown */
};

/* `index` is into `triage->frames`, and is the called function's. */
struct call_arguments call_arguments_read(const struct triage *triage, size_t index);

/* Counts from 0. False if the value is lost. */
bool call_argument(const struct triage *triage, const struct call_arguments *arguments,
                   unsigned number, uint64_t *value);

/* A register of one of `triage->frames`. False if its value there is lost. */
bool frame_register(const struct triage *triage, size_t index, unsigned number, uint64_t *value);
