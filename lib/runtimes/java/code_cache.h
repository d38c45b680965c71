/* The code that HotSpot has generated: its interpreter, compiled methods and stubs. */
#pragma once

#include "lib/runtimes/java/method.h"

/* One piece of that code. */
struct code_blob {
    struct inquest_location location; /* with HotSpot's name for it: "Interpreter", "nmethod" */
    uint64_t code, end;
    uint64_t frame_size;     /* with the return address; 0 if it has no fixed size */
    uint64_t frame_complete; /* where its prologue ends; 0 if it does not say */
    bool is_adapter;         /* it passes calls between compiled and interpreted code */

    /* The rest is only for a compiled method, or the wrapper of a native one. */
    struct java_method *method;
    uint64_t verified_entry; /* the code before it has no frame */
    uint64_t deopt_handlers[2];
    int32_t original_pc_offset; /* in a deoptimised frame */
    uint64_t records, record_count, scopes, metadata;
};

/* Finds the code cache and the interpreter. */
void code_cache_open(struct hotspot *vm);

/* NULL for any other code. */
const struct code_blob *code_blob_at(struct hotspot *vm, uint64_t address);

static inline bool is_in_interpreter(const struct hotspot *vm, uint64_t pc)
{
    return pc >= vm->interpreter_start && pc < vm->interpreter_end;
}

/* What the compiler recorded for a pc, as it does for each place where a thread can be stopped. */
struct pc_record {
    uint32_t scope; /* the innermost; 0 if there is no record */
    bool is_exact;
};

/* The record at the pc, or else the next, or else the last. */
struct pc_record code_blob_record(const struct hotspot *vm, const struct code_blob *blob,
                                  uint64_t pc);

/* A method's part in compiled code. */
struct java_scope {
    struct java_method *method; /* NULL if the scope is damaged */
    uint32_t bytecode_index;
    uint32_t caller; /* the scope that it is inlined into, or 0 */
};

struct java_scope code_blob_scope(struct hotspot *vm, const struct code_blob *blob, uint32_t scope);
