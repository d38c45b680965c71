/* The integer and pointer arguments of a call that is still on the stack, mostly from machine code:
 * what the caller set before the call, or else the copies that the function itself has kept. */
#pragma once

#include "lib/triage/triage.h"

struct call_arguments {
    const struct triage *triage;
    size_t index;   /* of the called function, in `triage->frames` */
    uint64_t entry; /* the function's; 0 if unknown */
    struct position position;
    const struct inquest_named_frame *named; /* if set, its DWARF is the last resort */
    uint64_t earlier_call; /* if set, they are of this one of triage_earlier_calls() instead */
    bool is_direct;        /* the caller called this very function, with no tail call between */
    bool is_gone;     /* the function has no frame: it was inlined, or has left by a tail call */
    bool is_variadic; /* the function stored the last registers, as va_start() needs */
    bool is_clone;    /* the compiler made the function, and may have dropped arguments */
    /* Of those passed in registers. Bit 0 of the mask is for the first argument. */
    uint64_t copies[LENGTH((struct arch){0}.argument_registers)];
    unsigned has_copy;
};

struct call_arguments call_arguments_read(const struct triage *triage, size_t index);

/* The symbol at a code pointer, not demangled; or NULL. */
const char *symbol_at(const struct triage *triage, uint64_t pointer);

/* These two are of the function that the frame's caller called, which may have left the stack by a
 * tail call. The symbol is not demangled, and is NULL if unknown. */
const char *called_symbol(const struct triage *triage, size_t index);
struct call_arguments call_arguments_as_passed(const struct triage *triage, size_t index);

/* An argument that is a pointer and then a length. Zig's own code generator passes one in
 * registers of its choice, which only DWARF tells. */
bool call_slice(const struct call_arguments *arguments, unsigned number, uint64_t slice[2]);

/* Counts from 0. False if the value is lost. */
bool call_argument(const struct call_arguments *arguments, unsigned number, uint64_t *value);
/* The text that it points to, if that is among a module's constants; else NULL. */
const char *call_literal(const struct call_arguments *arguments, unsigned number);

/* A place in the source, as a macro passes __FILE__ and __LINE__ side by side. */
struct passed_place {
    const char *file; /* NULL if the call has none */
    uint32_t line;
    unsigned file_argument;
};
/* The file must be the caller's own, or any C or C++ source if that is unknown. A compiler drops an
 * argument that is the same in every call, so the caller's very line and a literal suffice too;
 * `file_argument` is then the line's. */
struct passed_place call_place(const struct call_arguments *arguments,
                               const struct inquest_location *caller);
