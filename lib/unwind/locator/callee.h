/* What calling an address does, as far as a look at the code there can tell. */
#pragma once

#include "lib/unwind/locator/code.h"
#include "lib/unwind/locator/machine.h"

struct callee {
    bool never_returns;
    uint16_t pops; /* bytes of arguments that it removes */
    /* A few instructions with no branch, such as a shared prologue or a thunk that reads the pc.
     * These keep no calling convention, so a caller must run them as its own. */
    bool is_helper;
    /* FLOW_JUMP for a helper that replaces its return address, as a retpoline does; FLOW_RETURN for
     * one that drops it, and so returns for its caller; else FLOW_NEXT. */
    uint8_t diverts;
    bool is_stub;         /* it does nothing but jump on, as a PLT entry does */
    uint64_t forwards_to; /* where to, if that can be read; else 0 */
};

/* A target of 0 stands for an indirect call. */
struct callee callee_of(struct code *code, uint64_t target);
/* Gives only the callee's `forwards_to`, which takes far less reading than callee_of(). */
uint64_t stub_destination(struct code *code, uint64_t target);

/* Runs straight-line code, through direct jumps. Returns the instruction that ended the run, which
 * has been executed too; NULL if the code branches or goes on for long. */
const struct instruction *run_straight(struct code *code, uint64_t *address,
                                       struct machine *machine);

/* True if the machine is about to make a system call that does not come back. */
bool syscall_ends_thread(const struct arch *arch, const struct machine *machine);
